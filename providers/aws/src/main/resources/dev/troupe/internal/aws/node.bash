# Sets a machine up, and runs its node until that ends. user-data.bash fetches this and runs it, after jdk.bash.
# BootScripts.java sets these:
#
#   code, jdk_url   Troupe's key in the bucket, and the setting or nothing
#   user            auth.ssh_user, or nothing
#   commands        the setup commands
#   arguments       for `troupe node`
#   head_mark       on the head, what its provider's mark_file holds

home=$folder/home

fail() {
  echo "$1"
  exit 1
}

# The shell is an interactive login, as Ray's is, so that what a command adds to ~/.bashrc holds for the next and the node.
as_user() {
  local become=()
  [ "$user" = "$(id -un)" ] || become=("$(PATH=$PATH:/usr/sbin:/sbin command -v runuser)" -u "$user" --)
  "${become[@]}" bash --login -i -c "cd; export PATH=\$TROUPE_MACHINE_FOLDER/troupe/bin:\$JAVA_HOME/bin:\$PATH; $1" bash "${@:2}"
}

install_jdk() {
  local arch
  arch=$(uname -m)
  jdk_url=${jdk_url:-'https://corretto.aws/downloads/latest/amazon-corretto-25-{arch}-linux-jdk.tar.gz'}
  jdk_url=${jdk_url//'{arch}'/${arch/x86_64/x64}}
  patiently curl -fsSL --connect-timeout 10 --speed-limit 1000 --speed-time 60 -o "$folder/jdk.tar.gz" "$jdk_url" ||
    fail "cannot download a JDK; name an image that has a JDK 25, or one within reach in provider.jdk_url"
  mkdir -p "$jdk" && tar -xzf "$folder/jdk.tar.gz" -C "$jdk" --strip-components=1 && rm "$folder/jdk.tar.gz" &&
    is_jdk "$jdk" 25 999 || fail "what provider.jdk_url names is no .tar.gz of a JDK 25"
}

install_troupe() {
  patiently s3 GET "$code" -o "$folder/troupe.zip" && mkdir -p "$folder/troupe" &&
    (cd "$folder/troupe" && "$jdk/bin/jar" -J-XX:TieredStopAtLevel=1 xf ../troupe.zip) && rm "$folder/troupe.zip" &&
    chmod +x "$folder/troupe/bin/troupe" || fail "cannot install Troupe"
  (umask 077 && mkdir -p "$home" && patiently s3 GET credentials.pem -o "$home/credentials.pem") || fail "cannot fetch the credentials"
  if [ -n "$head_mark" ]; then
    patiently s3 GET cluster.yaml -o "$home/cluster.yaml" && mkdir -p "$home/state/provider" &&
      echo "$head_mark" >"$home/state/provider/$mark_file" || fail "cannot fetch cluster.yaml"
  fi
  chown -R "$user" "$home"
}

run_node() {
  as_user 'echo $$ >"$TROUPE_HOME/node.pid"
    TROUPE_JAVA_OPTS="-Dtroupe.notice-seconds=80 ${TROUPE_JAVA_OPTS:-}" exec troupe node "$@"' --host="$address" "$@"
}

# EC2 gives two minutes. SIGTERM has the node drain for 80 s, and hand its objects over for 30 s more.
drain_on_spot_notice() {
  until [ -s "$home/node.pid" ] && metadata spot/instance-action; do sleep 2; done
  echo " is a spot notice, so the node drains"
  as_user 'kill -TERM "$(<"$TROUPE_HOME/node.pid")"'
}

# `troupe up` puts a changed file in the bucket, and waits there for what the head has made of it.
follow_cluster_file() {
  local verdict=$home/state/config-verdict owed=
  umask 077
  while sleep 2; do
    if s3 GET cluster.yaml -o "$folder/cluster.yaml" &&
      [ "$(sha256sum <"$folder/cluster.yaml")" != "$(sha256sum <"$home/cluster.yaml")" ]; then
      rm -f "$verdict"
      chown "$user" "$folder/cluster.yaml" && mv "$folder/cluster.yaml" "$home/cluster.yaml" && owed=yes
    elif [ -n "$owed" ] && [ -e "$verdict" ] && s3 PUT config-verdict -T "$verdict"; then
      owed=
    fi
  done
}

if [ -z "$user" ]; then user=$(id -un 1000 2>/dev/null || id -un); fi
id "$user" >/dev/null || fail "the image has no user $user, which auth.ssh_user names"
address=$(patiently metadata local-ipv4) || fail "cannot learn its own address"
if [ -n "$jdk_url" ] || ! find_jdk 25 999; then
  jdk=$folder/jdk
  is_jdk "$jdk" 25 999 || install_jdk
fi
export TROUPE_MACHINE_FOLDER=$folder TROUPE_HOME=$home JAVA_HOME=$jdk AWS_REGION=$region
if [ ! -e "$folder/set-up" ]; then
  install_troupe
  # A command may hold a secret, so it is named by its place.
  for index in "${!commands[@]}"; do
    as_user "${commands[index]}" || fail "setup command $((index + 1)) of ${#commands[@]} exited with $?"
  done
  touch "$folder/set-up"
fi

rm -f "$home/node.pid"
if [ -n "$head_mark" ]; then
  follow_cluster_file 2>/dev/null &
  # The head's disk has the journal, so a head that has once been ready is started again whatever ends it.
  while :; do
    run_node --head --detached --config="$home/cluster.yaml" --state-dir="$home/state" "${arguments[@]}"
    grep -q "^ready $address:" "$log" || fail "the head ended before it was ready"
    sleep 2
  done
fi
drain_on_spot_notice &
watcher=$!
run_node "${arguments[@]}"
status=$?
kill "$watcher" 2>/dev/null
[ "$status" = 0 ] || [ "$status" = 143 ] || fail "its node exited with $status"
