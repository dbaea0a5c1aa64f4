# A machine's user data, which cloud-init runs as root. It holds no secret: the machine's role lets it fetch the rest.
# BootScripts.java sets bucket (a URL), region and launch.

folder=${TROUPE_MACHINE_FOLDER:-/var/lib/troupe}
log=$folder/start.log
metadata_service=${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254}

metadata() {
  local token
  token=$(curl -fsS --noproxy '*' -m 5 -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' "${metadata_service%/}/latest/api/token") &&
    curl -fs --noproxy '*' -m 5 -H "X-aws-ec2-metadata-token: $token" "${metadata_service%/}/latest/meta-data/$1"
}

hmac() {
  printf %s "$2" | openssl dgst -sha256 -mac HMAC -macopt "$1" | sed 's/.* //'
}

# s3 METHOD KEY CURL_OPTION...: signs the request itself, as many images have no AWS CLI, and a curl that cannot.
s3() {
  local method=$1 url=$bucket/$2 role id secret token now scope place signed request key part
  shift 2
  role=$(metadata iam/security-credentials/) && role=$(metadata "iam/security-credentials/$role") || return
  id=$(sed -n 's/.*"AccessKeyId" *: *"\([^"]*\)".*/\1/p' <<<"$role")
  secret=$(sed -n 's/.*"SecretAccessKey" *: *"\([^"]*\)".*/\1/p' <<<"$role")
  token=$(sed -n 's/.*"Token" *: *"\([^"]*\)".*/\1/p' <<<"$role")
  now=$(date -u +%Y%m%dT%H%M%SZ)
  scope=${now%T*}/$region/s3/aws4_request
  place=${url#*://}
  signed='host;x-amz-content-sha256;x-amz-date;x-amz-security-token'
  request=$(printf '%s\n' "$method" "/${place#*/}" '' "host:${place%%/*}" x-amz-content-sha256:UNSIGNED-PAYLOAD \
    "x-amz-date:$now" "x-amz-security-token:$token" '' "$signed" UNSIGNED-PAYLOAD)
  request=$(printf %s "$request" | sha256sum)
  key=key:AWS4$secret
  for part in "${now%T*}" "$region" s3 aws4_request "$(printf '%s\n' AWS4-HMAC-SHA256 "$now" "$scope" "${request%% *}")"; do
    key=hexkey:$(hmac "$key" "$part")
  done
  curl -fsS --connect-timeout 10 --speed-limit 1000 --speed-time 60 -X "$method" \
    -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' -H "x-amz-date: $now" -H "x-amz-security-token: $token" \
    -H "Authorization: AWS4-HMAC-SHA256 Credential=$id/$scope, SignedHeaders=$signed, Signature=${key#hexkey:}" "$@" "$url"
}

# A new role takes a while to be honoured.
patiently() {
  local pause
  for pause in 1 2 4 8 15 30 30 30; do
    "$@" && return
    sleep "$pause"
  done
  "$@"
}

start() {
  if [ ! -e "$folder/set-up" ] && ! (umask 077 && patiently s3 GET "scripts/$launch" -o "$folder/node.bash"); then
    echo "cannot fetch its script from $bucket"
    return 1
  fi
  . "$folder/node.bash"
}

# A machine without a node would only cost money. Shutting down terminates it.
live() {
  if ! (start) >>"$log" 2>&1; then
    grep -av -e '^bash: cannot set terminal process group' -e '^bash: no job control' -e '^logout$' "$log" |
      tail -n 20 | tail -c 4000 >"$log.end"
    s3 PUT "failures/$launch" -T "$log.end"
  fi
  shutdown -h now
}

umask 022
mkdir -p "$folder" && touch "$log" "$log.end" && chmod 600 "$log" "$log.end"
# cloud-init runs user data only once, and what is in this folder at each later boot.
if [[ $0 == /var/lib/cloud/instance* ]]; then install -D -m 700 "$0" /var/lib/cloud/scripts/per-boot/troupe; fi
live </dev/null >/dev/null 2>&1 &
