name: own
actions:
  - send:
      endpoint: setup
      message:
        headers:
          - {name: source, value: "rest-openapi:parts.yaml"}
          - {name: transport, value: http}
          - {name: reply, value: checked}
  - send:
      endpoint: source
      message:
        headers: [{name: camelkit.method, value: GET}, {name: camelkit.path, value: /parts/8}]
  - receive:
      endpoint: reply
      validator: exact
      message:
        body: {data: part 8}
