# For BlockedParent.java. The nodes only claim to have 8 CPUs, as the tasks sleep.
cluster_name: blocked-parent
max_workers: 3
idle_timeout_minutes: 0.02
provider: {type: local}
available_node_types:
  eight: {resources: {CPU: 8}, object_store_memory: 64m}
