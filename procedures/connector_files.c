/* Where connectors are kept: the operator's files in streams.d, and a state file for those that callers have made. */
#include "core/json.h"
#include "core/state_file.h"
#include "procedures/database_parts.h"

#define FOLDER "streams.d"
#define STORE "connectors"

enum { STORE_VERSION = 1, MAX_FILES = 1000 };

static weir_path folder_of(const weir_database *database)
{
    return weir_path_join(weir_path_parent(database->settings_file.text).text, FOLDER);
}

static weir_path store_of(const weir_database *database)
{
    return weir_path_join(database->state_directory.text, STORE);
}

/* Editors leave hidden and backup files beside the real ones. */
static bool list_files(const weir_database *database, weir_arena *arena, weir_texts *files, weir_error *err)
{
    weir_texts names = {0};
    if (!weir_directory_list(folder_of(database).text, arena, &names, err))
        return false;
    WEIR_EACH (name, names) {
        weir_text stem = *name;
        if (name->data[0] != '.' && weir_text_take_suffix(&stem, ".json") && !WEIR_PUSH(arena, *files, *name))
            return weir_fail_memory(err);
    }
    return files->count <= MAX_FILES || weir_fail(err, WEIR_EDATA, "it has more than %d files", MAX_FILES);
}

static uint64_t fingerprint(const weir_database *database)
{
    weir_arena arena = {0};
    weir_texts files = {0};
    weir_path folder = folder_of(database);
    uint64_t sum = list_files(database, &arena, &files, &(weir_error){0});
    WEIR_EACH (file, files)
        sum = weir_file_fingerprint(weir_path_join(folder.text, file->data).text, sum);
    weir_arena_free(&arena);
    return sum;
}

static bool add_unreadable(weir_connectors *connectors, weir_text name, const weir_error *fault, weir_arena *arena,
                           weir_error *err)
{
    weir_connector_entry entry = {
        .connector.name = name, .unreadable = true, .fault = weir_arena_copy(arena, weir_text_of(fault->message))};
    return (entry.fault.data && WEIR_PUSH(arena, *connectors, entry)) || weir_fail_memory(err);
}

static bool read_file(const char *path, weir_text shown, weir_arena *arena, weir_connector *connector, weir_error *err)
{
    weir_buffer content = {0};
    weir_value document;
    bool ok = weir_file_read(path, WEIR_MIB, &content, err) &&
              weir_json_read(weir_buffer_text(&content), arena, &document, err) &&
              weir_connector_read_document(&document, shown, arena, connector, err);
    weir_buffer_free(&content);
    return ok || weir_text_contains(weir_text_of(err->message), shown.data) || weir_fail_in(err, "%s", shown.data);
}

static const weir_connector_entry *running_from(const weir_database *database, weir_text file)
{
    if (database->configuration)
        WEIR_EACH (entry, database->configuration->connectors)
            if (!entry->fault.data && weir_text_equal(entry->connector.file, file))
                return entry;
    return NULL;
}

static bool add_file(weir_database *database, const char *name, weir_arena *arena, weir_connectors *connectors,
                     weir_error *err)
{
    weir_text shown = weir_arena_printf(arena, FOLDER "/%s", name);
    if (!shown.data)
        return weir_fail_memory(err);
    const weir_connector_entry *earlier = running_from(database, shown);
    weir_connector_entry entry = {0};
    weir_error fault;
    if (read_file(weir_path_join(folder_of(database).text, name).text, shown, arena, &entry.connector, &fault) &&
        (!earlier || weir_configuration_try(database->configuration, &entry.connector, database->graph, &fault)))
        return WEIR_PUSH(arena, *connectors, entry) || weir_fail_memory(err);
    if (earlier)
        weir_error_prefix(&fault, "the change was refused, and the earlier connector stays");
    return add_unreadable(connectors, shown, &fault, arena, err) &&
           (!earlier || WEIR_PUSH(arena, *connectors, *earlier) || weir_fail_memory(err));
}

static bool add_stored(const weir_database *database, weir_arena *arena, weir_connectors *connectors, weir_error *err)
{
    weir_value state;
    if (!weir_state_load(store_of(database).text, STORE_VERSION, arena, &state, err))
        return false;
    WEIR_EACH (config, weir_as_list(weir_field(&state, "connectors"))) {
        weir_connector_entry entry = {0};
        if (!weir_connector_read(WEIR_NO_TEXT, config, WEIR_NO_TEXT, arena, &entry.connector, err))
            return false;
        if (!WEIR_PUSH(arena, *connectors, entry))
            return weir_fail_memory(err);
    }
    return true;
}

bool weir_connectors_load(weir_database *database, weir_arena *arena, weir_connectors *connectors, weir_error *err)
{
    weir_texts files = {0};
    weir_error fault;
    /* Taken first, so that an edit during the reading is read again. */
    database->loaded_connectors = fingerprint(database);
    if (!list_files(database, arena, &files, &fault)) {
        files.count = 0;
        if (!add_unreadable(connectors, WEIR_TEXT(FOLDER), &fault, arena, err))
            return false;
    }
    WEIR_EACH (file, files)
        if (!add_file(database, file->data, arena, connectors, err))
            return false;
    return add_stored(database, arena, connectors, &fault) ||
           add_unreadable(connectors, WEIR_TEXT(STORE), &fault, arena, err);
}

bool weir_connectors_store(weir_database *database, const weir_connectors *connectors, weir_error *err)
{
    WEIR_EACH (entry, *connectors)
        if (entry->unreadable && weir_text_is(entry->connector.name, STORE))
            return weir_fail(err, WEIR_EFATAL,
                             "%s. Restore that file, or delete it and " STORE ".exists, and restart the server",
                             entry->fault.data);
    weir_buffer json = {0};
    weir_put_string(&json, "{\"connectors\":[");
    WEIR_EACH (entry, *connectors) {
        if (entry->unreadable || entry->connector.file.data)
            continue;
        weir_json_separate(&json);
        weir_put_u8(&json, '{');
        WEIR_EACH (property, entry->connector.config)
            weir_json_put_string_member(&json, property->key.data, property->value);
        weir_put_u8(&json, '}');
    }
    weir_put_string(&json, "]}");
    bool ok = weir_state_save(store_of(database).text, STORE_VERSION, &json, err);
    weir_buffer_free(&json);
    return ok;
}

void weir_connectors_watch(weir_database *database)
{
    WEIR_LOCKED(&database->changing);
    uint64_t present = fingerprint(database);
    bool at_rest = present == database->sighted_connectors;
    database->sighted_connectors = present;
    if (present == database->loaded_connectors || !at_rest)
        return;
    weir_arena arena = {0};
    weir_connectors connectors = {0};
    weir_error err;
    if (!weir_connectors_load(database, &arena, &connectors, &err) ||
        !weir_database_change_connectors(database, &connectors, &err))
        weir_report(database->graph, WEIR_ERROR, "the changes in " FOLDER " are not in force: %s", err.message);
    weir_arena_free(&arena);
}
