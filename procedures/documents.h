/* POST /documents. The procedures that do the same are in the catalogue. */
#ifndef WEIR_DOCUMENT_PROCEDURES_H
#define WEIR_DOCUMENT_PROCEDURES_H

#include "procedures/http.h"

weir_http_handler weir_http_load_document;

#endif
