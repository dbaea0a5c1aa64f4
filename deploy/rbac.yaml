apiVersion: v1
kind: ServiceAccount
metadata:
  name: troupe-head
---
# Heads list pods to find each other, and create, read and delete those of nodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: troupe-head
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: troupe-head
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: troupe-head
subjects:
  - kind: ServiceAccount
    name: troupe-head
