- route:
    id: parcel-routing
    from:
      uri: direct:start
      steps:
        - choice:
            when:
              - expression:
                  simple:
                    expression: "${header.weight} > {{weight.limit}} && ${header.shelf} == 'B7'"
                steps:
                  - to:
                      uri: direct:heavy
            otherwise:
              steps:
                - setBody:
                    constant: light
        - toD:
            uri: "log:${header.shelf}"
            parameters:
              level: DEBUG
              showHeaders: true
- route:
    id: parcel-heavy
    from:
      uri: direct:heavy
      steps:
        - setBody:
            simple: "${body} on ${header.shelf} in ${date:now:yyyy}"
