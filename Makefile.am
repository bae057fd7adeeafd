include core/sources.am
include listener/sources.am
include sink/sources.am
include procedures/sources.am
include ext/sources.am
include tests/unit/sources.am

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(DEPENDENCIES_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wconversion -fvisibility=hidden $(WERROR_CFLAGS) $(SANITIZER_CFLAGS)

# Everything that needs no JVM, so that the unit tests can link it.
noinst_LTLIBRARIES = libweirlogic.la
libweirlogic_la_SOURCES = $(core_sources) $(listener_sources) $(sink_sources) $(procedures_sources)
libweirlogic_la_LIBADD = $(DEPENDENCIES_LIBS) -lm -lpthread -ldl

# The assembler includes the page, so the compiler cannot report the dependency.
procedures/http_monitor.lo: procedures/status_page.html

pkglib_LTLIBRARIES = libweir.la
libweir_la_SOURCES = $(ext_sources)
libweir_la_CPPFLAGS = $(AM_CPPFLAGS) $(JNI_CPPFLAGS)
libweir_la_LIBADD = libweirlogic.la
libweir_la_LDFLAGS = -module -avoid-version -Wl,-z,defs -Wl,--version-script=$(srcdir)/libweir.map
EXTRA_libweir_la_DEPENDENCIES = libweir.map

check_PROGRAMS = unit-tests
unit_tests_SOURCES = $(unit_sources)
unit_tests_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS)
unit_tests_LDADD = libweirlogic.la $(CHECK_LIBS)
unit_tests_LDFLAGS = -no-install
TESTS = unit-tests

# As it ends, configure removes any core dump and then this file. It stops short when "core" is a folder, as here.
DISTCLEANFILES = confdefs.h

EXTRA_DIST = procedures/status_page.html libweir.map dev pyproject.toml .clang-format .clang-tidy .gitignore

# Shipped whole, so that a new Java, Python or documentation file needs no entry here.
shipped_whole = .ci LICENSE README.md bench devtools docs examples plugin-descriptor tests

dist-hook:
	cd $(srcdir) && for entry in $(shipped_whole); do test ! -e $$entry || echo $$entry; done \
	    | tar --create --exclude=__pycache__ --exclude=.deps --exclude=.dirstamp --exclude='*.o' --files-from=- \
	    | tar --extract --skip-old-files --directory=$(abs_builddir)/$(distdir)
