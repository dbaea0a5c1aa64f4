# The image of the heads and the provisioner, and of the node types that name none.
image: troupe:0.1.0
# As in a pod: [{name: registry}]
imagePullSecrets: []

# cluster.yaml. The chart adds cluster_name and provider. A change applies with no restart.
cluster:
  max_workers: 8
  idle_timeout_minutes: 5
  # If this is empty there is one type: small: {resources: {CPU: 2, memory: 2g}, object_store_memory: 512m}
  available_node_types: {}

# 1 keeps the journal on its volume. 3 or 5 need journal.url. This cannot change after the install.
heads: 1

journal:
  # jdbc:postgresql://HOST:5432/DATABASE?user=USER
  url: ""
  # A Secret of yours, and its key that holds that user's password.
  passwordSecret: ""
  passwordKey: password

head:
  # Submitted drivers run here too.
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 2Gi}
  volume:
    size: 5Gi
    # Empty for the default class.
    storageClass: ""
  # These two also place the provisioner.
  nodeSelector: {}
  tolerations: []
  # Such as the role with which heads reach a bucket.
  serviceAccountAnnotations: {}

provisioner:
  resources:
    requests: {cpu: 100m, memory: 384Mi}
    limits: {memory: 384Mi}

# Where durable jobs and entities are kept: a bucket or a claim. With neither, a sole head keeps them on its volume.
storage:
  # s3://BUCKET/PREFIX
  bucket: ""
  # A ReadWriteMany PersistentVolumeClaim of yours, which heads and nodes mount.
  claim: ""

# As in a container, for heads and nodes: [{name: AWS_REGION, value: eu-west-1}] and [{secretRef: {name: aws}}]
env: []
envFrom: []

# A Secret of yours with the key credentials.pem. If this is empty, the first install makes one.
credentialsSecret: ""

# A ServiceMonitor, for the Prometheus Operator.
monitor:
  enabled: false
  interval: 30s
  # Those by which your Prometheus picks its monitors.
  labels: {}
