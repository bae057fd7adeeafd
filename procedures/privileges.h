/* What the caller of a procedure may not do with settings: load code, read a file, or send the server's credentials
 * elsewhere. Only someone who can edit the files may. */
#ifndef WEIR_PRIVILEGES_H
#define WEIR_PRIVILEGES_H

#include "core/properties.h"

/* Fails unless a caller may make these changes to the present settings. */
bool weir_changes_check(const weir_properties *present, const weir_properties *changes, weir_error *err);
/* Fails if making them could send elsewhere a credential of a connector's own, which `config` may hold. */
bool weir_changes_spare_connector(const weir_properties *present, const weir_properties *changes,
                                  const weir_properties *config, weir_error *err);

#endif
