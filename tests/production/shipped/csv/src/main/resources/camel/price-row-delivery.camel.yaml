- onException:
    exception:
      - java.lang.Exception
    redeliveryPolicy:
      maximumRedeliveries: 3
      redeliveryDelay: '1000'
      retryAttemptedLogLevel: WARN
      allowRedeliveryWhileStopping: false
    steps:
      # Runs after the last failed attempt; the exception then propagates to the caller.
      - removeHeaders:
          pattern: Authorization
- route:
    id: price-row-delivery
    description: Send one price row to the partner
    from:
      uri: direct:price-row-delivery
      steps:
        # Keep CamelFile* headers for the caller; the HTTP producer does not send them.
        - removeHeaders:
            pattern: "*"
            excludePattern: "CamelFile*"
        # Encode the body as UTF-8 regardless of the caller's CamelCharsetName.
        - convertBodyTo:
            type: "byte[]"
            charset: UTF-8
        - setHeader:
            name: CamelHttpMethod
            expression:
              constant:
                expression: POST
        - setHeader:
            name: Content-Type
            expression:
              constant:
                expression: application/json
        - setHeader:
            name: Authorization
            expression:
              constant:
                expression: "Bearer {{partner.token}}"
        - to:
            uri: "http://{{partner.host}}/prices?connectTimeout=10000&responseTimeout=30000"
        # Remove Authorization and the response headers so that they cannot reach the caller's e-mail.
        - removeHeaders:
            pattern: "*"
            excludePattern: "CamelFile*"
