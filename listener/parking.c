#include "listener/parking.h"

#include "listener/sender.h"

#include <stdlib.h>

static weir_path directory_of(const weir_topic *topic, const char *state_directory)
{
    return weir_path_join(weir_path_join(state_directory, "parked").text, topic->name);
}

static bool give_up(weir_topic *topic, weir_error *err)
{
    weir_error_prefix(err, "its parked messages");
    topic->parking = false;
    topic->must_rewind = true;
    weir_topic_hold(topic, err, false);
    return false;
}

bool weir_parking_open(weir_topic *topic, const char *state_directory)
{
    weir_path directory = directory_of(topic, state_directory);
    if (topic->parked || (!topic->parking && !weir_file_exists(directory.text)))
        return true;
    weir_error err;
    weir_journal *journal = malloc(sizeof *journal);
    if (journal ? weir_journal_open(journal, directory.text, &err) : weir_fail_memory(&err)) {
        topic->parked = journal;
        topic->wants_probe |= weir_topic_has_parked(topic);
        return true;
    }
    if (journal)
        weir_journal_close(journal);
    free(journal);
    weir_error_advise(&err, "To give them up, run CALL streams.source.skip({topic: '%s'})", topic->name);
    return give_up(topic, &err);
}

bool weir_parking_add(weir_topic *topic, const weir_record *record)
{
    if (topic->parked->end >= WEIR_PARKING_LIMIT) {
        topic->parking = false;
        return false;
    }
    weir_error err;
    weir_buffer frame = {0};
    weir_record_put(&frame, record);
    bool ok = weir_buffer_check(&frame, &err) &&
              weir_journal_append(topic->parked, WEIR_NO_TEXT, weir_buffer_text(&frame), &err);
    weir_buffer_free(&frame);
    topic->parked_unsynced = true;
    return ok || give_up(topic, &err);
}

bool weir_parking_sync(weir_topic *topic)
{
    weir_error err;
    bool ok = !topic->parked_unsynced || weir_journal_sync(topic->parked, &err);
    topic->parked_unsynced = false;
    return ok || give_up(topic, &err);
}

bool weir_parking_erase(weir_topic *topic, const char *state_directory, weir_error *err)
{
    weir_journal damaged;
    weir_journal *journal = topic->parked ? topic->parked : &damaged;
    /* Opening lists the segments before it can find fault with them, and that is all that erasing needs. */
    if (!topic->parked)
        weir_journal_open(journal, directory_of(topic, state_directory).text, &(weir_error){0});
    bool ok = weir_journal_erase(journal, err);
    if (!topic->parked)
        weir_journal_close(journal);
    topic->unparked = 0;
    return ok;
}
