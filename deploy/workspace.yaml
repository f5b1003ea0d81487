load_from:
  - grpc_server:
      location_name: rpg-corpus
      host: { env: CODE_HOST }
      port: { env: CODE_PORT }
