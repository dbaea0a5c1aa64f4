apiVersion: v2
name: troupe
description: A cluster runtime for Java, whose nodes are pods that come and go with the work.
type: application
version: 0.1.0
appVersion: 0.1.0
