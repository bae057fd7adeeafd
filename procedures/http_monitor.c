#include "procedures/http_monitor.h"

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
