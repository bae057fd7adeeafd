#include "core/file.h"

#include "core/map.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static weir_path concatenate(const char *first, const char *joint, const char *second)
{
    weir_path path;
    if (snprintf(path.text, sizeof path.text, "%s%s%s", first, joint, second) >= (int)sizeof path.text)
        path.text[0] = '\0';
    return path;
}

weir_path weir_path_join(const char *directory, const char *name)
{
    return name[0] == '/' ? concatenate("", "", name) : concatenate(directory, "/", name);
}

weir_path weir_path_parent(const char *path)
{
    weir_path parent = concatenate(strchr(path, '/') ? "" : "./", "", path);
    char *slash = strrchr(parent.text, '/');
    if (slash)
        slash[slash == parent.text] = '\0';
    return parent;
}

bool weir_file_exists(const char *path)
{
    /* A file that may not be looked at is not missing: reading it will name the cause. */
    return access(path, F_OK) == 0 || errno != ENOENT;
}

bool weir_file_read_at(int file, int64_t offset, void *bytes, size_t size, const char *path, weir_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(pread(file, (char *)bytes + done, size - done, offset + (int64_t)done));
        if (count < 0)
            return weir_fail_errno(err, "read", path);
        if (count == 0)
            return weir_fail(err, WEIR_EFATAL, "%s is cut short", path);
        done += (size_t)count;
    }
    return true;
}

bool weir_file_write_at(int file, int64_t offset, const void *bytes, size_t size, const char *path, weir_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(pwrite(file, (const char *)bytes + done, size - done, offset + (int64_t)done));
        if (count < 0)
            return weir_fail_errno(err, "write", path);
        done += (size_t)count;
    }
    return true;
}

static bool read_open_file(int file, const char *path, size_t limit, weir_buffer *content, weir_error *err)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return weir_fail_errno(err, "read", path);
    if (!S_ISREG(status.st_mode))
        return weir_fail(err, WEIR_EDATA, "%s is not a regular file", path);
    if ((size_t)status.st_size > limit)
        return weir_fail(err, WEIR_EDATA, "%s is larger than the limit of %zu bytes", path, limit);
    char *room = weir_buffer_extend(content, (size_t)status.st_size);
    return room ? weir_file_read_at(file, 0, room, (size_t)status.st_size, path, err) : weir_fail_memory(err);
}

uint64_t weir_file_fingerprint(const char *path, uint64_t sum)
{
    struct stat file = {0};
    stat(path, &file);
    int64_t facts[] = {(int64_t)sum, (int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
    return weir_checksum(WEIR_BYTES_OF(facts));
}

bool weir_file_read(const char *path, size_t limit, weir_buffer *content, weir_error *err)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* opening a pipe must not hang */
    if (file < 0)
        return weir_fail_errno(err, "read", path);
    bool ok = read_open_file(file, path, limit, content, err);
    close(file);
    return ok;
}

static bool write_synced(const char *path, int flags, weir_text content, weir_error *err)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);
    if (file < 0)
        return weir_fail_errno(err, "write", path);
    bool ok = weir_file_write_at(file, lseek(file, 0, SEEK_END), content.data, content.size, path, err) &&
              (fsync(file) == 0 || weir_fail_errno(err, "sync", path));
    close(file);
    return ok;
}

bool weir_file_replace(const char *path, weir_text content, weir_error *err)
{
    /* Replace what a symbolic link names, not the link. */
    weir_path target;
    if (realpath(path, target.text))
        path = target.text;
    weir_path draft = concatenate(path, "", ".new");
    struct stat old;
    bool ok =
        write_synced(draft.text, O_TRUNC, content, err) &&
        (((stat(path, &old) != 0 || chmod(draft.text, old.st_mode & 0777) == 0) && rename(draft.text, path) == 0) ||
         weir_fail_errno(err, "replace", path));
    if (!ok)
        unlink(draft.text);
    return ok && weir_directory_sync(weir_path_parent(path).text, err);
}

bool weir_file_append(const char *path, weir_text content, weir_error *err)
{
    return write_synced(path, 0, content, err) && weir_directory_sync(weir_path_parent(path).text, err);
}

bool weir_directory_sync(const char *path, weir_error *err)
{
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = (directory >= 0 && fsync(directory) == 0) || weir_fail_errno(err, "sync", path);
    if (directory >= 0)
        close(directory);
    return ok;
}

bool weir_directory_make(const char *path, weir_error *err)
{
    if (weir_file_exists(path))
        return true;
    weir_path parent = weir_path_parent(path);
    return weir_directory_make(parent.text, err) &&
           (mkdir(path, 0700) == 0 || errno == EEXIST || weir_fail_errno(err, "create", path)) &&
           weir_directory_sync(parent.text, err);
}

bool weir_directory_list(const char *path, weir_arena *arena, weir_texts *names, weir_error *err)
{
    DIR *directory = opendir(path);
    if (!directory)
        return errno == ENOENT || weir_fail_errno(err, "list", path);
    bool ok = true;
    for (const struct dirent *entry = readdir(directory); ok && entry; entry = readdir(directory)) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        weir_text name = weir_arena_copy(arena, weir_text_of(entry->d_name));
        ok = (name.data && WEIR_PUSH(arena, *names, name)) || weir_fail_memory(err);
    }
    closedir(directory);
    weir_texts_sort(names);
    return ok;
}
