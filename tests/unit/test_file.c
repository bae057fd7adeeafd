#include "core/file.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static weir_text content_of(const char *path)
{
    weir_buffer_clear(&unit_out);
    ASSERT_OK(weir_file_read(path, WEIR_KIB, &unit_out, &unit_err));
    return weir_buffer_text(&unit_out);
}

static mode_t mode_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(lstat(path, &status), 0);
    return status.st_mode;
}

static weir_text listing_of(const char *path)
{
    weir_texts names = {0};
    ASSERT_OK(weir_directory_list(path, &unit_arena, &names, &unit_err));
    weir_buffer_clear(&unit_out);
    WEIR_EACH (name, names)
        weir_put_printf(&unit_out, "<%.*s>", WEIR_ALL(*name));
    return weir_buffer_text(&unit_out);
}

TEST(paths_join_and_part)
{
    const char *const joins[][2] = {
        {"b", "/a/b"}, {"/etc/b", "/etc/b"}, {weir_arena_printf(&unit_arena, "%*s", PATH_MAX, "b").data, ""}};
    for (size_t i = 0; i < WEIR_COUNT(joins); i++) {
        weir_path joined = weir_path_join("/a", joins[i][0]);
        ck_assert_str_eq(joined.text, joins[i][1]);
    }
    const char *const parents[][2] = {{"/a/b", "/a"}, {"/a", "/"}, {"/", "/"}, {"a/b", "a"}, {"a", "."}};
    for (size_t i = 0; i < WEIR_COUNT(parents); i++) {
        weir_path parent = weir_path_parent(parents[i][0]);
        ck_assert_str_eq(parent.text, parents[i][1]);
    }
}

TEST(a_new_file_is_private_and_a_replaced_one_keeps_its_mode)
{
    const char *path = unit_path("file");
    ASSERT_OK(weir_file_replace(path, WEIR_TEXT("the longer first"), &unit_err));
    ck_assert_uint_eq(mode_of(path), S_IFREG | 0600);
    ck_assert_int_eq(chmod(path, 0644), 0);
    ASSERT_OK(weir_file_replace(path, WEIR_TEXT("second"), &unit_err));
    ck_assert_uint_eq(mode_of(path), S_IFREG | 0644);
    ASSERT_TEXT(content_of(path), "second");
    ASSERT_TEXT(listing_of(unit_path("")), "<file>");
}

TEST(replacing_follows_a_link)
{
    ASSERT_OK(weir_file_replace(unit_path("target"), WEIR_TEXT("old"), &unit_err));
    ck_assert_int_eq(symlink("target", unit_path("link")), 0);
    ASSERT_OK(weir_file_replace(unit_path("link"), WEIR_TEXT("new"), &unit_err));
    ck_assert(S_ISLNK(mode_of(unit_path("link"))));
    ASSERT_TEXT(content_of(unit_path("target")), "new");
}

TEST(a_failed_replacement_leaves_no_draft)
{
    ASSERT_OK(weir_directory_make(unit_path("folder"), &unit_err));
    ASSERT_FAILS(weir_file_replace(unit_path("folder"), WEIR_TEXT("x"), &unit_err), WEIR_ERETRY, "cannot replace");
    ASSERT_TEXT(listing_of(unit_path("")), "<folder>");
}

TEST(appending_makes_and_then_extends)
{
    const char *path = unit_path("file");
    ck_assert(!weir_file_exists(path));
    ASSERT_OK(weir_file_append(path, WEIR_TEXT("one "), &unit_err));
    ASSERT_OK(weir_file_append(path, WEIR_TEXT("two"), &unit_err));
    ck_assert(weir_file_exists(path));
    ASSERT_TEXT(content_of(path), "one two");
}

TEST(reading_refuses_what_is_missing_large_or_irregular)
{
    ASSERT_FAILS(weir_file_read(unit_path("file"), 4, &unit_out, &unit_err), WEIR_ERETRY, "No such file");
    ASSERT_OK(weir_file_replace(unit_path("file"), WEIR_TEXT("four"), &unit_err));
    ASSERT_OK(weir_file_read(unit_path("file"), 4, &unit_out, &unit_err));
    ASSERT_FAILS(weir_file_read(unit_path("file"), 3, &unit_out, &unit_err), WEIR_EDATA, "limit of 3 bytes");
    ck_assert_int_eq(mkfifo(unit_path("pipe"), 0600), 0);
    ASSERT_FAILS(weir_file_read(unit_path("pipe"), 4, &unit_out, &unit_err), WEIR_EDATA, "not a regular file");
}

TEST(a_transfer_at_an_offset_is_whole_or_fails)
{
    char bytes[4] = "";
    int file = open(unit_path("file"), O_RDWR | O_CREAT, 0600);
    ck_assert_int_ge(file, 0);
    ASSERT_OK(weir_file_write_at(file, 10, "weir", 4, "file", &unit_err));
    ASSERT_OK(weir_file_read_at(file, 11, bytes, 3, "file", &unit_err));
    ck_assert_str_eq(bytes, "eir");
    ASSERT_FAILS(weir_file_read_at(file, 12, bytes, 3, "file", &unit_err), WEIR_EFATAL, "file is cut short");
    close(file);
}

TEST(directories_are_made_with_their_parents_and_listed_in_order)
{
    ASSERT_TEXT(listing_of(unit_path("a")), "");
    const char *const folders[] = {"a/z/deep", "a/.hidden", "a/m/", "a/m"};
    for (size_t i = 0; i < WEIR_COUNT(folders); i++)
        ASSERT_OK(weir_directory_make(unit_path(folders[i]), &unit_err));
    ASSERT_TEXT(listing_of(unit_path("a")), "<.hidden><m><z>");
}
