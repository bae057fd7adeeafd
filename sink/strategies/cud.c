/* Records that each create, update, merge or delete nodes or relationships. A null member counts as absent, as an
 * unset Avro field arrives that way. */
#include "sink/strategies/strategies.h"

enum { CREATE, UPDATE, MERGE, DELETE };
enum { TYPE, OP, PROPERTIES, IDS, LABELS, DETACH, REL_TYPE, FROM, TO, FIELDS };

static const weir_text field_names[FIELDS] = {{"type", 4},     {"op", 2},     {"properties", 10},
                                              {"ids", 3},      {"labels", 6}, {"detach", 6},
                                              {"rel_type", 8}, {"from", 4},   {"to", 2}};

#define BIT(field) (1U << (field))

typedef struct {
    const weir_value *of[FIELDS]; /* never NULL */
    unsigned present;
} fields;

static bool split(const weir_reading *in, const weir_value *object, const char *what, fields *found)
{
    static const weir_value null;
    if (object->kind != WEIR_MAP)
        return weir_fail(in->err, WEIR_EDATA, "%s must be a map, not %s", what, weir_kind_name(object->kind));
    found->present = 0;
    for (size_t i = 0; i < FIELDS; i++)
        found->of[i] = &null;
    WEIR_EACH (member, object->map) {
        size_t i = 0;
        while (i < FIELDS && !weir_text_equal(member->name, field_names[i]))
            i++;
        if (member->value.kind == WEIR_NULL)
            continue;
        if (i == FIELDS && in->spec->habits.strict)
            return weir_fail(in->err, WEIR_EDATA, "%s has the unknown member \"%.*s\"", what, WEIR_SHOW(member->name));
        if (i < FIELDS) {
            found->of[i] = &member->value;
            found->present |= BIT(i);
        }
    }
    return true;
}

static bool admit_only(const weir_reading *in, const fields *found, unsigned meaningful, const char *what)
{
    unsigned others = in->spec->habits.strict ? found->present & ~meaningful : 0;
    return others == 0 ||
           weir_fail(in->err, WEIR_EDATA, "\"%s\" means nothing in %s", field_names[__builtin_ctz(others)].data, what);
}

/* "4:<the database's id>:<number>" for a node, and 5 for a relationship. Anything else matches nothing. */
static void read_element_id(weir_text text, bool relationship, weir_selector *selector)
{
    if (!weir_text_take_prefix(&text, relationship ? "5:" : "4:") ||
        !weir_text_split(&text, ':', &selector->database) || !text.data || !weir_text_to_integer(text, &selector->id))
        selector->id = -1;
}

static bool read_ids(const weir_reading *in, const weir_value *ids, bool needed, weir_step *step)
{
    weir_selector *selector = &step->selector;
    if (ids->kind != WEIR_MAP && ids->kind != WEIR_NULL)
        return weir_fail(in->err, WEIR_EDATA, "\"ids\" must be a map, not %s", weir_kind_name(ids->kind));
    const weir_value *id = weir_field(ids, "_id");
    const weir_value *element_id = weir_field(ids, "_elementId");
    selector->by_id = id->kind != WEIR_NULL || element_id->kind != WEIR_NULL;
    if (!selector->by_id) {
        selector->keys = weir_as_members(ids);
        if (needed && selector->keys.count == 0)
            return weir_fail(in->err, WEIR_EDATA, "\"ids\" is missing or empty, and would match every node");
        return weir_check_keys(selector->keys, in->err);
    }
    if (id->kind == WEIR_INTEGER)
        selector->id = id->integer;
    else if (id->kind == WEIR_NULL && element_id->kind == WEIR_STRING)
        read_element_id(element_id->text, step->on_relationships, selector);
    else
        return weir_fail(in->err, WEIR_EDATA, "\"_id\" must be an integer, and \"_elementId\" a string");
    return true;
}

static bool read_properties(const weir_reading *in, const weir_value *properties, bool needed, weir_edit *edit)
{
    if (properties->kind != WEIR_MAP && (needed || properties->kind != WEIR_NULL))
        return weir_fail(in->err, WEIR_EDATA, "\"properties\" must be a map, not %s", weir_kind_name(properties->kind));
    edit->properties = weir_as_members(properties);
    return weir_check_properties(edit->properties, in->err);
}

static weir_finding finding_of(int op)
{
    if (op == CREATE)
        return WEIR_CREATE;
    return op == MERGE ? WEIR_MERGE : WEIR_MATCH;
}

static bool read_node(const weir_reading *in, const fields *found, int op, weir_step *step)
{
    unsigned meaningful = BIT(TYPE) | BIT(OP) | BIT(PROPERTIES) | BIT(IDS) | BIT(LABELS);
    if (!admit_only(in, found, meaningful | (op == DELETE ? BIT(DETACH) : 0), "this operation on a node") ||
        !weir_read_labels(found->of[LABELS], in->arena, &step->selector.labels, in->err) ||
        (op != CREATE && !read_ids(in, found->of[IDS], true, step)))
        return false;
    step->finding = step->selector.by_id ? WEIR_MATCH : finding_of(op);
    if (op != DELETE)
        return read_properties(in, found->of[PROPERTIES], true, &step->edit);
    const weir_value *detach = found->of[DETACH];
    if (detach->kind != WEIR_BOOLEAN && detach->kind != WEIR_NULL)
        return weir_fail(in->err, WEIR_EDATA, "\"detach\" must be a boolean, not %s", weir_kind_name(detach->kind));
    bool detaches = detach->kind == WEIR_NULL ? !in->spec->habits.keeps_attached : detach->boolean;
    step->fate = detaches ? WEIR_DETACH_DELETE : WEIR_DELETE;
    return true;
}

static bool read_end(const weir_reading *in, const weir_value *end, int op, weir_step *step)
{
    /* In the order of weir_finding. */
    static const char *const findings[] = {"match", "merge", "create", NULL};
    bool strict = in->spec->habits.strict;
    fields found;
    if (!split(in, end, "an end", &found) || !admit_only(in, &found, BIT(OP) | BIT(IDS) | BIT(LABELS), "an end") ||
        !weir_read_labels(found.of[LABELS], in->arena, &step->selector.labels, in->err) ||
        !read_ids(in, found.of[IDS], true, step))
        return false;
    int finding = found.present & BIT(OP) ? weir_text_choice(weir_as_text(found.of[OP]), findings) : WEIR_MATCH;
    if (finding < 0 || (strict && finding == WEIR_CREATE))
        return weir_fail(in->err, WEIR_EDATA, "\"op\" must be %s",
                         strict ? "match or merge" : "match, merge or create");
    bool only_matches = step->selector.by_id || op == DELETE || (op == UPDATE && finding == WEIR_CREATE);
    if (strict && finding == WEIR_MERGE && (only_matches || step->selector.labels.count == 0))
        return weir_fail(in->err, WEIR_EDATA,
                         "an end cannot be merged by an internal id, without labels or in a delete");
    step->finding = only_matches ? WEIR_MATCH : (weir_finding)finding;
    return true;
}

static bool read_relationship(const weir_reading *in, const fields *found, int op, weir_step *step, weir_work *work)
{
    unsigned meaningful = BIT(TYPE) | BIT(OP) | BIT(PROPERTIES) | BIT(REL_TYPE) | BIT(FROM) | BIT(TO);
    weir_step *ends = WEIR_MAKE(in, weir_step, 2);
    weir_text *type = WEIR_MAKE(in, weir_text, 1);
    if (!ends || !type)
        return false;
    work->ends = ends;
    *type = weir_as_text(found->of[REL_TYPE]);
    *step = (weir_step){.on_relationships = true,
                        .finding = finding_of(op),
                        .fate = op == DELETE ? WEIR_DELETE : WEIR_KEEP,
                        .selector.labels = {type, 1, 1}};
    if (!admit_only(in, found, meaningful | (op == CREATE ? 0 : BIT(IDS)), "this operation on a relationship") ||
        (op != CREATE && !read_ids(in, found->of[IDS], false, step)) ||
        (!step->selector.by_id && !weir_check_name(*type, "\"rel_type\"", in->err)))
        return false;
    if (op == MERGE && step->selector.by_id)
        return weir_fail(in->err, WEIR_EDATA, "a relationship cannot be merged by an internal id");
    for (int i = 0; i < 2; i++)
        if (!read_end(in, found->of[FROM + i], op, &ends[i]))
            return weir_fail_in(in->err, "\"%s\"", field_names[FROM + i].data);
    return op == DELETE || read_properties(in, found->of[PROPERTIES], in->spec->habits.strict, &step->edit);
}

bool weir_cud_read(const weir_reading *in, weir_work *work)
{
    static const char *const types[] = {"node", "relationship", NULL};
    static const char *const ops[] = {"create", "update", "merge", "delete", NULL};
    fields found;
    weir_step *step = WEIR_MAKE(in, weir_step, 1);
    if (!step || !split(in, &in->record->value, "a CUD record", &found))
        return false;
    work->step = step;
    int type = weir_text_choice(weir_as_text(found.of[TYPE]), types);
    int op = weir_text_choice(weir_as_text(found.of[OP]), ops);
    if (type < 0)
        return weir_fail(in->err, WEIR_EDATA, "a CUD record's \"type\" must be node or relationship");
    if (op < 0)
        return weir_fail(in->err, WEIR_EDATA, "a CUD record's \"op\" must be create, update, merge or delete");
    return type == 0 ? read_node(in, &found, op, step) : read_relationship(in, &found, op, step, work);
}
