- route:
    id: greet
    from:
      uri: direct:greet
      steps:
        - to: direct:name
        - setBody:
            simple: "{{greeting}}, ${body}"
