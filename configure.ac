AC_PREREQ([2.69])
AC_INIT([Weir], [0.1.0], [], [weir])
AC_CONFIG_SRCDIR([core/value.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AM_INIT_AUTOMAKE([foreign no-define subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

PKG_CHECK_MODULES([DEPENDENCIES], [rdkafka >= 2.0 jansson >= 2.14 libffi libxxhash >= 0.8 libcrypto >= 3.2 libcurl >= 7.85])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [],
                  [AC_MSG_WARN([Check is not installed, so "make check" will not build])])

AC_ARG_VAR([JAVA_HOME], [the JDK that supplies jni.h; by default, that of the javac on the PATH])
AC_MSG_CHECKING([for a JDK])
AS_IF([test -z "$JAVA_HOME"], [JAVA_HOME=$(readlink -f "$(command -v javac)" | sed 's|/bin/javac$||')])
AS_IF([test -f "$JAVA_HOME/include/jni.h"], [AC_MSG_RESULT([$JAVA_HOME])],
      [AC_MSG_ERROR([cannot find jni.h: install a JDK or set JAVA_HOME])])
AC_SUBST([JNI_CPPFLAGS], ["-isystem $JAVA_HOME/include -isystem $JAVA_HOME/include/linux"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [WERROR_CFLAGS=-Werror])
AC_SUBST([WERROR_CFLAGS])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "x$enable_sanitizers" = xyes],
      [SANITIZER_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZER_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
