#include "procedures/source_connector.h"

#include "listener/connect/cdc_event.h"

enum { DEFAULT_POLL_INTERVAL_MS = 1000, MAX_PATTERN_INDEX = 999 };

typedef struct {
    const weir_connector *connector;
    weir_settings *settings;
    weir_source_plan *plan;
    weir_connector_plan *own;
    weir_arena *arena;
    weir_error *err;
} reading;

static bool blame_key(const weir_connector *connector, const char *key, weir_error *err)
{
    err->code = WEIR_EDATA;
    return weir_fail_in(err, "%s: %s", connector->config.items[0].origin, key);
}

#define refuse(in, key, ...)                                                                                           \
    (weir_error_set((in)->err, WEIR_EDATA, __VA_ARGS__), blame_key((in)->connector, key, (in)->err))

/* A topic's settings, gathered before any is read, since several make up one selector. */
typedef WEIR_VECTOR(weir_member) member_list;

typedef struct {
    member_list members, metadata;
    const weir_setting *first, *pattern;
} pattern_draft;

typedef struct {
    weir_text name;
    const weir_setting *first, *list, *key_strategy, *value_strategy;
    WEIR_VECTOR(pattern_draft) patterns;
} topic_draft;

typedef struct {
    WEIR_VECTOR(topic_draft *) all;
    weir_map by_name;
} topic_drafts;

/* A topic's name may have dots, so it ends where the first known option begins. */
static bool split_key(weir_text subject, weir_text *topic, weir_text *option)
{
    for (size_t i = 1; i < subject.size; i++) {
        weir_text rest = *option = weir_text_from(subject, i);
        *topic = (weir_text){subject.data, i};
        if (weir_text_is(rest, ".patterns") || weir_text_is(rest, ".key-strategy") ||
            weir_text_is(rest, ".value-strategy") ||
            (weir_text_take_prefix(&rest, ".patterns.") && rest.size > 0 && weir_is_digit(rest.data[0])))
            return true;
    }
    return false;
}

static topic_draft *draft_for(const reading *in, topic_drafts *drafts, weir_text name, const weir_setting *setting)
{
    weir_map_entry *entry = weir_map_entry_for(&drafts->by_name, in->arena, name);
    if (!entry || entry->value)
        return entry ? entry->value : NULL;
    topic_draft *draft = entry->value = WEIR_NEW(in->arena, topic_draft, 1);
    if (!draft || !WEIR_PUSH(in->arena, drafts->all, draft))
        return NULL;
    *draft = (topic_draft){.name = entry->key, .first = setting};
    return draft;
}

/* `option` is what follows ".patterns.". */
static bool note_condition(const reading *in, topic_draft *topic, weir_text option, const weir_setting *setting)
{
    static const char *const conditions[] = {
        "pattern", "operation", "changesTo", "metadata.authenticatedUser", "metadata.executingUser", NULL};
    const char *key = setting->property->key.data;
    weir_text number;
    int64_t index = 0;
    if (!weir_text_split(&option, '.', &number) || !weir_text_to_integer(number, &index) || index > MAX_PATTERN_INDEX)
        return refuse(in, key, "a pattern's number must be from 0 to %d", MAX_PATTERN_INDEX);
    while (topic->patterns.count <= (size_t)index)
        if (!WEIR_PUSH(in->arena, topic->patterns, (pattern_draft){0}))
            return weir_fail_memory(in->err);
    pattern_draft *draft = &topic->patterns.items[index];
    draft->first = draft->first ? draft->first : setting;
    weir_value value = weir_string(setting->property->value);
    if (weir_text_take_prefix(&option, "metadata.txMetadata.") && option.size > 0)
        return WEIR_PUSH(in->arena, draft->metadata, (weir_member){option, value}) || weir_fail_memory(in->err);
    int condition = weir_text_choice(option, conditions);
    if (condition < 0)
        return refuse(in, key,
                      "a pattern takes pattern, operation, changesTo, metadata.authenticatedUser, "
                      "metadata.executingUser and metadata.txMetadata.<key>");
    int operation = 0;
    if (condition == 1 && !weir_setting_choice(setting, weir_operation_words, &operation, in->err))
        return false;
    draft->pattern = condition == 0 ? setting : draft->pattern;
    weir_text name = weir_text_of(conditions[condition]);
    weir_text_take_prefix(&name, "metadata.");
    return WEIR_PUSH(in->arena, draft->members, (weir_member){name, value}) || weir_fail_memory(in->err);
}

static bool note_setting(const reading *in, topic_drafts *drafts, const weir_setting *setting)
{
    weir_text name;
    weir_text option;
    /* It may be a misspelt filter, so a warning is not enough. */
    if (!split_key(setting->subject, &name, &option))
        return refuse(in, setting->property->key.data,
                      "expected patterns, patterns.<number>.<option>, key-strategy or value-strategy after the topic");
    topic_draft *topic = draft_for(in, drafts, name, setting);
    if (!topic)
        return weir_fail_memory(in->err);
    if (weir_text_take_prefix(&option, ".patterns."))
        return note_condition(in, topic, option, setting);
    *(weir_text_is(option, ".patterns")       ? &topic->list
      : weir_text_is(option, ".key-strategy") ? &topic->key_strategy
                                              : &topic->value_strategy) = setting;
    return true;
}

static weir_route *add_pattern(const reading *in, weir_text topic, pattern_draft *draft)
{
    weir_member metadata = {WEIR_TEXT("txMetadata"), weir_map_of(draft->metadata.items, draft->metadata.count)};
    if (!WEIR_PUSH(in->arena, draft->members, metadata)) {
        (void)weir_fail_memory(in->err);
        return NULL;
    }
    weir_value spec = weir_map_of(draft->members.items, draft->members.count);
    weir_route *route = weir_routes_select(&in->plan->routes, topic, &spec, in->arena, in->err);
    if (!route)
        weir_setting_blame(draft->pattern, in->err);
    return route;
}

static bool add_topic(const reading *in, topic_draft *topic)
{
    static const char *const keys[] = {"ELEMENT_ID", "SKIP", "ENTITY_KEYS", "WHOLE_VALUE", NULL};
    static const char *const values[] = {"CHANGE_EVENT", "ENTITY_EVENT", NULL};
    if (topic->list && topic->patterns.count > 0)
        return refuse(in, topic->list->property->key.data, "this cannot be mixed with numbered patterns on one topic");
    if (topic->list && !note_condition(in, topic, WEIR_TEXT("0.pattern"), topic->list))
        return false;
    weir_route *route = NULL;
    WEIR_EACH (draft, topic->patterns) {
        if (!draft->pattern)
            return refuse(in, (draft->first ? draft->first : topic->first)->property->key.data,
                          "topic %s has no patterns.%td.pattern", topic->name.data, draft - topic->patterns.items);
        route = add_pattern(in, topic->name, draft);
        if (!route)
            return false;
    }
    if (!route)
        return refuse(in, topic->first->property->key.data, "topic %s has no patterns", topic->name.data);
    int key = WEIR_KEY_ELEMENT_ID;
    int value = 0;
    if ((topic->key_strategy && !weir_setting_choice(topic->key_strategy, keys, &key, in->err)) ||
        (topic->value_strategy && !weir_setting_choice(topic->value_strategy, values, &value, in->err)))
        return false;
    route->key_strategy = (weir_key_strategy)key;
    route->entity_event = value == 1;
    return true;
}

static bool read_cdc(const reading *in)
{
    topic_drafts drafts = {0};
    WEIR_EACH (setting, in->settings->all)
        if (strcmp(setting->name, "neo4j.cdc.topic.") == 0 && setting->property->value.size > 0 &&
            !note_setting(in, &drafts, setting))
            return false;
    WEIR_EACH (topic, drafts.all)
        if (!add_topic(in, *topic))
            return false;
    if (in->own->payload.raw_json)
        return refuse(in, "neo4j.payload-mode", "RAW_JSON_STRING is only for a query source");
    return drafts.all.count > 0 ||
           refuse(in, "neo4j.source-strategy", "a CDC source needs neo4j.cdc.topic.<topic>.patterns");
}

static bool read_query(const reading *in)
{
    weir_query_plan *query = &in->own->query;
    bool as_struct = true;
    *query = (weir_query_plan){.column = WEIR_TEXT("timestamp"), .interval_ms = DEFAULT_POLL_INTERVAL_MS};
    weir_settings_text(in->settings, "neo4j.query", &query->text);
    weir_settings_text(in->settings, "neo4j.query.topic", &query->topic);
    weir_settings_text(in->settings, "neo4j.query.streaming-property", &query->column);
    if (query->text.size == 0)
        return refuse(in, "neo4j.query", "it is missing. For change events, set neo4j.source-strategy=CDC");
    if (query->topic.size == 0)
        return refuse(in, "neo4j.query.topic", "it is missing");
    if (!weir_topic_check_name(query->topic, in->err))
        return blame_key(in->connector, "neo4j.query.topic", in->err);
    bool ok = weir_connector_duration(in->settings, "neo4j.query.poll-interval", &query->interval_ms, in->err) &&
              weir_connector_duration(in->settings, "neo4j.query.timeout", &query->timeout_ms, in->err) &&
              weir_settings_boolean(in->settings, "neo4j.query.force-maps-as-struct", &as_struct, in->err);
    in->own->payload.uniform_maps = !as_struct;
    return ok;
}

static bool read_start(const reading *in, bool is_cdc)
{
    static const char *const words[] = {"NOW", "EARLIEST", "USER_PROVIDED", NULL};
    static const char key[] = "neo4j.start-from.value";
    weir_connector_start *start = &in->own->start;
    weir_text value = WEIR_TEXT("");
    int from = WEIR_START_NOW;
    weir_settings_text(in->settings, key, &value);
    if (!weir_settings_choice(in->settings, "neo4j.start-from", words, &from, in->err) ||
        !weir_settings_boolean(in->settings, "neo4j.ignore-stored-offset", &start->always, in->err))
        return false;
    start->from = (weir_start_from)from;
    if (start->from != WEIR_START_GIVEN)
        return true;
    if (is_cdc ? weir_cdc_id_read(value, start) : weir_text_to_integer(value, &start->after))
        return true;
    return refuse(in, key, "USER_PROVIDED needs %s here",
                  is_cdc ? "the id of an event that Weir has sent" : "an integer");
}

static bool read_payload(const reading *in, const weir_connector_basics *basics)
{
    static const char *const modes[] = {"EXTENDED", "COMPACT", "RAW_JSON_STRING", NULL};
    int mode = WEIR_EXTENDED;
    if (!weir_settings_choice(in->settings, "neo4j.payload-mode", modes, &mode, in->err))
        return false;
    in->own->payload = (weir_payload_plan){basics->key, basics->value, mode == 0 ? WEIR_EXTENDED : WEIR_COMPACT,
                                           .raw_json = mode == 2};
    return basics->value.kind != WEIR_FORMAT_BYTES || in->own->payload.raw_json ||
           refuse(in, "value.converter", "this converter takes only neo4j.payload-mode=RAW_JSON_STRING");
}

/* Connect takes -1 for the broker's default, as the recipe does. */
static bool read_recipe(const reading *in, weir_topic_recipe *recipe)
{
    static const char *const policies[] = {"delete", "compact", "compact,delete", NULL};
    static const char partitions[] = "topic.creation.default.partitions";
    static const char replication[] = "topic.creation.default.replication.factor";
    int policy = -1;
    if (!weir_settings_integer(in->settings, partitions, -1, WEIR_MAX_PARTITIONS, &recipe->partitions, in->err) ||
        !weir_settings_integer(in->settings, replication, -1, INT16_MAX, &recipe->replication, in->err) ||
        !weir_settings_choice(in->settings, "topic.creation.default.cleanup.policy", policies, &policy, in->err))
        return false;
    recipe->cleanup_policy = policy >= 0 ? policies[policy] : NULL;
    recipe->create |=
        policy >= 0 || weir_settings_get(in->settings, partitions) || weir_settings_get(in->settings, replication);
    return true;
}

static bool read_delivery(const reading *in, const weir_connector_basics *basics)
{
    weir_delivery_plan *delivery = &in->plan->delivery;
    int required = 0;
    delivery->options = basics->options;
    delivery->key_formats = basics->key;
    delivery->formats = basics->value;
    if (!read_recipe(in, &delivery->recipe) ||
        !weir_settings_choice(in->settings, "exactly.once.support",
                              (const char *const[]){"requested", "required", NULL}, &required, in->err))
        return false;
    if (!delivery->transactional_id && !required)
        return true;
    /* Producers that shared an id would fence each other. */
    delivery->transactional_id =
        weir_arena_printf(in->arena, "%s-%s", delivery->transactional_id ? delivery->transactional_id : "connect",
                          in->connector->name.data)
            .data;
    return delivery->transactional_id || weir_fail_memory(in->err);
}

/* The order of the keys makes no difference. */
static uint64_t fingerprint_of(const weir_connector *connector)
{
    uint64_t sum = 0;
    WEIR_EACH (property, connector->config)
        sum += (weir_checksum(property->key) | 1) * weir_checksum(property->value);
    return sum | 1;
}

static bool describe(const reading *in, const weir_connector_basics *basics)
{
    int is_cdc = 0;
    if (weir_text_is(in->connector->name, "source"))
        return refuse(in, "name", "in the status, this is the name of the source of streams.conf");
    return weir_settings_choice(in->settings, "neo4j.source-strategy", (const char *const[]){"QUERY", "CDC", NULL},
                                &is_cdc, in->err) &&
           read_payload(in, basics) && read_start(in, is_cdc) && read_delivery(in, basics) &&
           (is_cdc ? read_cdc(in) : read_query(in));
}

const weir_source_plan *weir_source_connector_describe(const weir_connector *connector, const weir_worker *worker,
                                                       const weir_source_plan *usual, weir_arena *arena,
                                                       weir_texts *warnings, weir_error *err)
{
    weir_connector_basics basics;
    reading in = {connector,
                  &basics.settings,
                  WEIR_NEW(arena, weir_source_plan, 1),
                  WEIR_NEW(arena, weir_connector_plan, 1),
                  arena,
                  err};
    if (!((in.plan && in.own) || weir_fail_memory(err)) ||
        !weir_connector_read_basics(connector, worker, arena, &basics, err))
        return NULL;
    *in.own = (weir_connector_plan){.name = connector->name, .fingerprint = fingerprint_of(connector)};
    *in.plan = (weir_source_plan){.delivery = usual->delivery,
                                  .backlog_max = usual->backlog_max,
                                  .skip_overflow = usual->skip_overflow,
                                  .connector = in.own};
    bool ok = describe(&in, &basics);
    WEIR_EACH (warning, basics.settings.warnings)
        ok = ok && (WEIR_PUSH(arena, *warnings, *warning) || weir_fail_memory(err));
    return ok ? in.plan : NULL;
}

bool weir_source_connector_check(const weir_connector *connector, const weir_source_plan *plan, const weir_graph *graph,
                                 weir_error *err)
{
    weir_text query = plan->connector->query.text;
    if (!query.data)
        return true;
    WEIR_EXCHANGE(exchange);
    weir_put_sized(&exchange.request, query);
    return weir_graph_call(graph, WEIR_GRAPH_EXPLAIN, &exchange, err) || err->code != WEIR_EDATA ||
           blame_key(connector, "neo4j.query", err);
}
