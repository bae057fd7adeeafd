#include "procedures/http_monitor.h"

#include "core/json.h"
#include "procedures/database_parts.h"
#include "procedures/metrics.h"

/* NOLINTNEXTLINE(portability-no-assembler): C11 has no #embed. */
__asm__(".pushsection .rodata\n"
        "weir_status_page: .incbin \"procedures/status_page.html\"\n"
        ".byte 0\n"
        ".popsection");
extern const char weir_status_page[] __attribute__((visibility("hidden")));

bool weir_http_page(weir_http_call *call, weir_error *err)
{
    call->content_type = "text/html; charset=utf-8";
    weir_http_add_header(call, "Content-Security-Policy",
                         WEIR_TEXT("default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
                                   "img-src data:; connect-src 'self'; frame-ancestors 'none'"));
    weir_put_string(&call->out, weir_status_page);
    return weir_buffer_check(&call->out, err);
}

bool weir_http_status(weir_http_call *call, weir_error *err)
{
    weir_flow_rows rows = {0};
    weir_buffer *out = &call->out;
    if (!weir_database_report(call->database, call->arena, &rows, err))
        return false;
    weir_put_u8(out, '[');
    WEIR_EACH (row, rows) {
        weir_member members[] = {{WEIR_TEXT("name"), weir_string(row->name)},
                                 {WEIR_TEXT("kind"), weir_string(row->kind)},
                                 {WEIR_TEXT("state"), weir_string(row->state)},
                                 {WEIR_TEXT("since"), row->since ? weir_integer(row->since) : (weir_value){0}},
                                 {WEIR_TEXT("lag"), weir_integer(row->lag)},
                                 {WEIR_TEXT("records"), weir_integer(row->records)},
                                 {WEIR_TEXT("errors"), weir_integer(row->errors)},
                                 {WEIR_TEXT("lastError"), weir_string(row->last_error)},
                                 {WEIR_TEXT("details"), row->details}};
        weir_json_separate(out);
        weir_json_put_members(out, (weir_members){members, WEIR_COUNT(members)});
    }
    weir_put_u8(out, ']');
    return true;
}

bool weir_http_metrics(weir_http_call *call, weir_error *err)
{
    weir_flow_rows rows = {0};
    if (!weir_database_report(call->database, call->arena, &rows, err))
        return false;
    call->content_type = "text/plain; version=0.0.4; charset=utf-8";
    weir_metrics_put(&call->out, &rows);
    return true;
}
