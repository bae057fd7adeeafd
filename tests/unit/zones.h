/* Named time zones that stand in for the JVM's. Their offsets never change. */
#ifndef WEIR_UNIT_ZONES_H
#define WEIR_UNIT_ZONES_H

enum { ZONE_LISBON, ZONE_OSLO, ZONE_ST_JOHNS, ZONE_COUNT };

void zones_install(void);

#endif
