# Finds a JDK without starting one, and sets its locale. Sourced by bin/troupe and .ci/run, and sent to other machines.

# is_jdk FOLDER OLDEST NEWEST: whether the folder holds a JDK whose feature version is in that range.
is_jdk() {
  local line version
  [ -x "$1/bin/javac" ] && [ -r "$1/release" ] || return 1
  while IFS= read -r line || [ -n "$line" ]; do
    case $line in
      JAVA_VERSION=\"[0-9]*)
        version=${line#*\"}
        version=${version%%[!0-9]*}
        [ "$version" -ge "$2" ] && [ "$version" -le "$3" ]
        return
        ;;
    esac
  done <"$1/release"
  return 1
}

# find_jdk OLDEST NEWEST: sets jdk to the first such JDK in JAVA_HOME, on the PATH, or in a usual folder.
# TROUPE_JDK_FOLDERS, a list with colons, replaces the usual folders.
find_jdk() {
  local folder candidate folders
  jdk=${JAVA_HOME:-}
  if [ -n "$jdk" ] && is_jdk "$jdk" "$@"; then return; fi

  IFS=: read -r -a folders <<<"$PATH"
  for folder in "${folders[@]}"; do
    [ -x "$folder/javac" ] || continue
    candidate=$(readlink -f "$folder/javac" 2>/dev/null) || candidate=$folder/javac
    jdk=${candidate%/bin/javac}
    if is_jdk "$jdk" "$@"; then return; fi
  done

  local home=${HOME:-}
  local usual=/usr/lib/jvm:/usr/lib64/jvm:/usr/java:/opt/java:/opt:/usr/local:/Library/Java/JavaVirtualMachines
  usual+=:$home/Library/Java/JavaVirtualMachines:/opt/homebrew/opt:/usr/local/opt:$home/.jdks
  usual+=:$home/.sdkman/candidates/java:$home/.asdf/installs/java:$home/.local/share/mise/installs/java
  IFS=: read -r -a folders <<<"${TROUPE_JDK_FOLDERS:-$usual}"
  for folder in "${folders[@]}"; do
    for candidate in "$folder"/*; do
      for jdk in "$candidate"{,/Contents/Home,/libexec/openjdk.jdk/Contents/Home,/lib/jvm}; do
        if is_jdk "$jdk" "$@"; then return; fi
      done
    done
  done
  return 1
}

# Prepares the start of a JVM of Troupe's, which must be given locale_option if that is set. In the C locale, or one that
# is not installed, a JVM turns arguments, variables and file names that are not ASCII into question marks. So it starts
# in C.UTF-8, and the option has it put LC_ALL back for the programs that it runs (see Locales.java).
use_utf8() {
  locale_option=
  [[ $OSTYPE == linux* ]] || return 0
  if [ -z "${LANG:-}${!LC_*}" ]; then
    export LC_CTYPE=C.UTF-8
    return 0
  fi
  case $(locale charmap 2>&1) in
    '' | *[[:space:]]* | ANSI_X3.4-1968 | *ASCII)
      locale_option=-Dtroupe.lc-all=${LC_ALL+=$LC_ALL}
      { export LC_ALL=C.UTF-8; } 2>/dev/null
      ;;
  esac
}
