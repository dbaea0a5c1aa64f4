version: v2
lint:
  use: [STANDARD, COMMENTS]
  except:
    # The services are named for what they hold, and several calls return the same resource.
    - SERVICE_SUFFIX
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
breaking:
  use: [FILE]
