#include "listener/source_plan.h"

/* A broker's default limit is 12 bytes more, on the whole batch. */
enum { DEFAULT_MAX_RECORD_SIZE = 1048576 };

static bool is_named(const weir_setting *setting, const char *prefix)
{
    weir_text name = weir_text_of(setting->name);
    return weir_text_take_prefix(&name, prefix);
}

static bool cut_key_strategy(const weir_setting *setting, weir_text *topic)
{
    *topic = setting->subject;
    return is_named(setting, "streams.source.topic.relationships.") && weir_text_take_suffix(topic, ".key_strategy");
}

static bool read_key_strategy(const weir_setting *setting, weir_route *route, weir_error *err)
{
    int choice = 0;
    if (!route || route->rules[1].count == 0) {
        weir_error_set(err, WEIR_EDATA, "no relationships are routed to this topic");
        return weir_setting_blame(setting, err);
    }
    bool ok = weir_setting_choice(setting, (const char *const[]){"default", "all", NULL}, &choice, err);
    route->all_keys = choice == 1;
    return ok;
}

static bool read_rules(const weir_settings *settings, weir_arena *arena, weir_routes *routes, weir_error *err)
{
    weir_text topic;
    WEIR_EACH (setting, settings->all) {
        bool relationships = is_named(setting, "streams.source.topic.relationships.");
        if ((relationships || is_named(setting, "streams.source.topic.nodes.")) && !cut_key_strategy(setting, &topic) &&
            !weir_routes_add(routes, topic, relationships, setting->property->value, arena, err))
            return weir_setting_blame(setting, err);
    }
    WEIR_EACH (setting, settings->all)
        if (is_named(setting, "streams.source.topic.documents.") &&
            !weir_routes_add_documents(routes, setting->subject, setting->property->value, arena, err))
            return weir_setting_blame(setting, err);
    return true;
}

static bool read_key_strategies(const weir_settings *settings, weir_routes *routes, weir_error *err)
{
    weir_text topic;
    WEIR_EACH (setting, settings->all)
        if (cut_key_strategy(setting, &topic) && !read_key_strategy(setting, weir_routes_find(routes, topic), err))
            return false;
    return true;
}

static bool names_a_sink(const weir_settings *settings)
{
    WEIR_EACH (setting, settings->all)
        if (is_named(setting, "streams.sink.topic.") || strstr(setting->name, ".converter"))
            return true;
    return false;
}

static bool read_routes(const weir_settings *settings, const char *database, weir_source_past past, weir_arena *arena,
                        weir_source_plan *plan, weir_error *err)
{
    weir_routes *routes = &plan->routes;
    int compaction = 0;
    if (!read_rules(settings, arena, routes, err) ||
        !weir_settings_choice(settings, "kafka.streams.log.compaction.strategy",
                              (const char *const[]){"delete", "compact", NULL}, &compaction, err))
        return false;
    bool enabled =
        past.captured || routes->all.count > 0 || settings->unknown_source_key ||
        (weir_settings_get(settings, "kafka.bootstrap.servers") && !names_a_sink(settings) && !past.had_connectors);
    if (routes->all.count == 0 &&
        (!weir_routes_add(routes, weir_text_of(database), false, WEIR_TEXT("*"), arena, err) ||
         !weir_routes_add(routes, weir_text_of(database), true, WEIR_TEXT("*"), arena, err)))
        return false;
    if (!read_key_strategies(settings, routes, err) ||
        !weir_settings_boolean(settings, "streams.source.enabled", &enabled, err))
        return false;
    routes->compact = compaction == 1;
    if (!enabled)
        *routes = (weir_routes){0};
    else if (settings->unknown_source_key)
        plan->hold = settings->unknown_source_key;
    else if (settings->all.count == 0)
        /* Falling back on the default route would send everything, unfiltered, because a file went missing. */
        plan->hold = "there are no settings any more. To end change capture, set streams.source.enabled=false";
    return true;
}

static bool read_recipe(const weir_settings *settings, weir_source_plan *plan, weir_error *err)
{
    static const char *const policies[] = {"delete", "compact", "compact,delete", NULL};
    weir_topic_recipe *recipe = &plan->delivery.recipe;
    int policy = -1;
    if (!weir_settings_integer(settings, "streams.source.topic.create.partitions", 1, WEIR_MAX_PARTITIONS,
                               &recipe->partitions, err) ||
        !weir_settings_integer(settings, "streams.source.topic.create.replication.factor", 1, INT16_MAX,
                               &recipe->replication, err) ||
        !weir_settings_choice(settings, "streams.source.topic.create.cleanup.policy", policies, &policy, err))
        return false;
    recipe->create = recipe->partitions > 0 || recipe->replication > 0 || policy >= 0;
    recipe->cleanup_policy = policy >= 0 ? policies[policy] : plan->routes.compact ? policies[1] : NULL;
    return weir_settings_boolean(settings, "streams.source.topic.create", &recipe->create, err);
}

weir_source_plan weir_source_plan_held(const char *reason)
{
    return (weir_source_plan){.hold = reason,
                              .delivery.recipe = {.partitions = -1, .replication = -1},
                              .max_record_size = DEFAULT_MAX_RECORD_SIZE,
                              .backlog_max = INT64_MAX};
}

bool weir_source_plan_read(const weir_settings *settings, const weir_kafka_options *options, const char *database,
                           weir_source_past past, weir_arena *arena, weir_source_plan *plan, weir_error *err)
{
    *plan = weir_source_plan_held(NULL);
    plan->delivery.options = *options;
    if (!weir_format_read_settings(&plan->delivery.formats, settings, arena, err))
        return false;
    plan->delivery.key_formats = plan->delivery.formats;
    weir_text transactional_id = WEIR_NO_TEXT;
    weir_settings_text(settings, "kafka.transactional.id", &transactional_id);
    plan->delivery.transactional_id = transactional_id.size > 0 ? transactional_id.data : NULL;
    int overflow = 0;
    int snapshot = 0;
    bool ok = read_routes(settings, database, past, arena, plan, err) && read_recipe(settings, plan, err) &&
              weir_settings_choice(settings, "streams.source.snapshot", (const char *const[]){"never", "initial", NULL},
                                   &snapshot, err) &&
              weir_settings_integer(settings, "kafka.max.request.size", 1024, INT32_MAX, &plan->max_record_size, err) &&
              weir_settings_integer(settings, "streams.source.backlog.max", 1024, INT64_MAX, &plan->backlog_max, err) &&
              weir_settings_choice(settings, "streams.source.backlog.overflow",
                                   (const char *const[]){"refuse", "skip", NULL}, &overflow, err);
    plan->skip_overflow = overflow == 1;
    plan->initial_snapshot = snapshot == 1;
    return ok;
}
