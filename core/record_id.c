#include "core/record_id.h"

int weir_record_id_compare(weir_record_id a, weir_record_id b)
{
    if (a.epoch != b.epoch)
        return a.epoch < b.epoch ? -1 : 1;
    if (a.transaction != b.transaction)
        return a.transaction < b.transaction ? -1 : 1;
    return (a.position > b.position) - (a.position < b.position);
}

void weir_put_record_id(weir_buffer *out, weir_record_id id)
{
    weir_put_decimal(out, id.epoch);
    weir_put_u8(out, '-');
    weir_put_decimal(out, id.transaction);
    weir_put_u8(out, '-');
    weir_put_decimal(out, id.position);
}

weir_record_id_text weir_record_id_show(weir_record_id id)
{
    /* Three numbers always fit, so the buffer never tries to grow. */
    weir_record_id_text shown = {0};
    weir_put_record_id(&(weir_buffer){.data = shown.text, .capacity = sizeof shown.text}, id);
    return shown;
}

weir_record_id weir_record_id_parse(weir_text text)
{
    int64_t parts[3];
    weir_text part;
    for (size_t i = 0; i < WEIR_COUNT(parts); i++)
        if (!weir_text_split(&text, '-', &part) || !weir_text_to_integer(part, &parts[i]))
            return (weir_record_id){0};
    return text.data ? (weir_record_id){0} : (weir_record_id){parts[0], parts[1], parts[2]};
}
