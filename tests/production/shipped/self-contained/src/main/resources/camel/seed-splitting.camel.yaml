- route:
    id: seed-splitting
    description: Log each item of a list
    from:
      uri: "timer:seeds?period=1000"
      steps:
        - setBody: {constant: "basil,mint,sage"}
        - split:
            tokenize: {token: ","}
            steps:
              - log: {message: "Sowing ${body}"}
