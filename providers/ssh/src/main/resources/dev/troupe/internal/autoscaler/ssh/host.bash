# What a host runs for each call of the ssh provider, after jdk.bash. Remote.java sets these, and adds the call:
#
#   code        the hash of Troupe's jars
#   mark        what the folders of this cluster's nodes on this host begin with
#   home        the setting troupe_home, or nothing
#   java_home   the setting java_home, or nothing
#   heads_jdk   the caller's JDK, which a host like it has in the same place
#
# The answer is one marked line, as the user's profile may print others.

answer() {
  printf '\ntroupe-answer %s %s\n' "$1" "${2:-}"
  exit 0
}

home=${home:-${TROUPE_HOME:-$HOME/.troupe}}
home=${home/#\~\//$HOME/}
[[ $home == /* ]] || home=$PWD/$home
jars=$home/ssh/code

need_jdk() {
  if [ -n "$java_home" ]; then
    jdk=${java_home/#\~\//$HOME/}
    is_jdk "$jdk" 25 999 || answer refused "it has no JDK 25 in $jdk, which java_home names"
  elif ! find_jdk 25 999; then
    jdk=$heads_jdk
    if [ -n "${TROUPE_JDK_FOLDERS:-}" ] || ! is_jdk "$jdk" 25 999; then
      answer refused "it has no JDK 25; install one there, and set JAVA_HOME for ssh's commands if it is not in a usual place"
    fi
  fi
}

# Hosts that share a folder and lack the jars give the same answer, so that the caller copies them to one alone.
need_jars() {
  need_jdk
  [[ $home != *:* ]] || answer refused "its TROUPE_HOME, $home, has a colon, which a class path cannot"
  [ ! -d "$jars/$code" ] || return 0
  (umask 077 && mkdir -p "$jars") && [ -w "$jars" ] || answer refused "it cannot write to $jars"
  ln -s "$HOSTNAME-$$-$RANDOM" "$jars/$code.wanted" 2>/dev/null
  answer wanted "$(readlink "$jars/$code.wanted")"
}

do_greet() {
  answer ok "${SSH_CONNECTION:-}"
}

do_prepare() {
  need_jars
  touch "$jars/$code"
  answer ok
}

# The jars appear whole or not at all. Of two copies at once, the second cannot be moved into place.
do_install() {
  need_jdk
  draft=$(mktemp -d "$jars/.draft-XXXXXX") || exit
  trap 'rm -rf "$draft"' EXIT
  (cd "$draft" && "$jdk/bin/jar" -J-Xmx32m -J-XX:TieredStopAtLevel=1 x) && [ -e "$draft/$code/whole" ] || exit
  mv "$draft/$code" "$jars/" 2>/dev/null || [ -d "$jars/$code" ] || answer refused "it cannot write to $jars"
  rm -f "$jars/$code.wanted"
  answer ok
}

# A host that runs nothing needs neither a JDK nor the jars to say so.
do_list() {
  local folder
  for folder in "$home/ssh/nodes/$mark".*; do
    if [ -d "$folder" ] && [ ! -e "$folder/stopped" ]; then do_agent list; fi
  done
  answer ok
}

do_agent() {
  local files
  need_jars
  use_utf8
  export TROUPE_HOME=$home
  files=("$jars/$code"/*.jar)
  IFS=:
  exec "$jdk/bin/java" ${locale_option:+"$locale_option"} -Xmx32m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp "${files[*]}" \
    dev.troupe.internal.autoscaler.ssh.HostAgent "$code" "$mark" "$@"
}
