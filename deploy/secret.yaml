# Empty, so that no two clusters share credentials. The heads wait until it has these keys; docs/kubernetes.md says how
# to fill it. Applying this file again leaves them as they are.
#
#   credentials.pem   what `troupe credentials export` writes
#   journal-url       jdbc:postgresql://HOST:5432/DATABASE?user=USER
#   journal-password  that user's password
apiVersion: v1
kind: Secret
metadata:
  name: troupe
type: Opaque
