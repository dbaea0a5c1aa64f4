{{- $name := include "troupe.secret" . -}}
{{- $present := lookup "v1" "Secret" .Release.Namespace $name -}}
{{- if $present -}}
  {{- if not (dig "data" "credentials.pem" "" $present) -}}
    {{- fail (printf "the Secret %s has no key credentials.pem; put there what 'troupe credentials export' writes, or delete the Secret to have credentials made" $name) -}}
  {{- end -}}
  {{- if and .Values.monitor.enabled (not (and (dig "data" "authority.pem" "" $present) (dig "data" "read-only-token" "" $present))) -}}
    {{- fail (printf "the monitor needs two more keys in the Secret %s: authority.pem, from 'troupe credentials authority', and read-only-token, from 'troupe token --read-only'" $name) -}}
  {{- end -}}
{{- else if not .Values.credentialsSecret -}}
{{- /* The authority's key is dropped, so no other certificate can follow. */ -}}
{{- $days := 36500 -}}
{{- $authority := genCAWithKey (printf "Troupe authority %s" (randAlphaNum 16)) $days (genPrivateKey "ecdsa") -}}
{{- $member := genSignedCertWithKey "troupe" (list "127.0.0.1") (list "troupe" "localhost") $days $authority (genPrivateKey "ecdsa") -}}
{{- $readOnly := randBytes 32 -}}
{{- $file := list
  "# Troupe credentials, format 2. Whoever has them can run code on the cluster."
  (trim $member.Cert) (trim $authority.Cert) (trim $member.Key)
  "-----BEGIN TROUPE TOKEN-----" (randBytes 32) "-----END TROUPE TOKEN-----"
  "-----BEGIN TROUPE READ ONLY TOKEN-----" $readOnly "-----END TROUPE READ ONLY TOKEN-----"
  "" -}}
# A hook is no part of the release, so no upgrade, rollback or uninstall touches it.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "troupe.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
type: Opaque
data:
  credentials.pem: {{ join "\n" $file | b64enc }}
  authority.pem: {{ $authority.Cert | b64enc }}
  read-only-token: {{ b64dec $readOnly | printf "%x" | b64enc }}
{{- end }}
