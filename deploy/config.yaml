# Heads read this when they start. After a change: kubectl rollout restart statefulset/troupe-head
apiVersion: v1
kind: ConfigMap
metadata:
  name: troupe
data:
  cluster.yaml: |
    cluster_name: troupe
    max_workers: 8
    idle_timeout_minutes: 5
    provider:
      type: kubernetes
      image: troupe:0.1.0
    available_node_types:
      small:
        resources: {CPU: 2, memory: 2g}
        object_store_memory: 512m
        node_config:
          spec:
            securityContext:
              runAsNonRoot: true
              fsGroup: 10001
              seccompProfile: {type: RuntimeDefault}
            containers:
              - securityContext:
                  allowPrivilegeEscalation: false
                  capabilities: {drop: [ALL]}
