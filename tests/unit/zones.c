#include "tests/unit/zones.h"

#include "core/temporal.h"

static bool offset_at(int32_t zone, int64_t epoch_seconds, int32_t *offset)
{
    static const int32_t offsets[ZONE_COUNT] = {0, 3600, -12600};
    (void)epoch_seconds;
    *offset = offsets[zone];
    return true;
}

void zones_install(void)
{
    static weir_text names[ZONE_COUNT];
    static const weir_zones zones = {{names, ZONE_COUNT, ZONE_COUNT}, offset_at};
    names[ZONE_LISBON] = WEIR_TEXT("Europe/Lisbon");
    names[ZONE_OSLO] = WEIR_TEXT("Europe/Oslo");
    names[ZONE_ST_JOHNS] = WEIR_TEXT("America/St_Johns");
    weir_zones_install(&zones);
}
