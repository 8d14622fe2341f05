- route:
    id: parcel-fee
    description: Answer with the fee of a parcel
    from:
      uri: direct:parcel-fee
      steps:
        - choice:
            when:
              - simple: "${header.zone} == 'abroad'"
                steps:
                  - setHeader:
                      name: fee
                      constant: '5'
                  - choice:
                      when:
                        - simple: "${header.speed} == 'express'"
                          steps:
                            - setHeader:
                                name: fee
                                constant: '9'
            otherwise:
              steps:
                - setHeader:
                    name: fee
                    constant: '2'
        - setBody:
            simple: "fee ${header.fee}"
