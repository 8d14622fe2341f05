- onException:
    exception:
      - org.apache.camel.CamelException
    onWhen:
      expression:
        simple:
          expression: "${exception.message} regex '(?s).* with statusCode: (404).*'"
    redeliveryPolicy:
      maximumRedeliveries: 0
      logHandled: true
    handled:
      constant:
        expression: 'true'
    useOriginalMessage: true
    steps:
      - setHeader:
          name: error-reason
          expression:
            constant:
              expression: CRM returned status 404 for customerId
      - to:
          uri: "kafka:{{topic.dlq}}"
- onException:
    exception:
      - org.springframework.dao.DataIntegrityViolationException
    redeliveryPolicy:
      maximumRedeliveries: 0
      logHandled: true
    handled:
      constant:
        expression: 'true'
    useOriginalMessage: true
    steps:
      - setHeader:
          name: error-reason
          expression:
            constant:
              expression: order violates the orders table schema
      - to:
          uri: "kafka:{{topic.dlq}}"
- onException:
    exception:
      - java.lang.IllegalStateException
    redeliveryPolicy:
      maximumRedeliveries: 0
- onException:
    exception:
      - java.lang.Exception
    redeliveryPolicy:
      maximumRedeliveries: -1
      redeliveryDelay: '1000'
      retryAttemptedLogLevel: WARN
      allowRedeliveryWhileStopping: false
- route:
    id: order-intake
    description: Validate each order, enrich it from the CRM and store it once
    from:
      uri: "kafka:{{topic.orders}}?autoOffsetReset=earliest&groupId=order-intake.order-intake&breakOnFirstError=true&autoCommitEnable=false&allowManualCommit=true"
      steps:
        - onCompletion:
            onCompleteOnly: true
            useOriginalMessage: true
            steps:
              - doTry:
                  steps:
                    - process:
                        ref: '#class:org.apache.camel.component.kafka.ManualCommit'
                  doCatch:
                    - exception:
                        - java.lang.Exception
                      steps:
                        - log:
                            message: The Kafka offset was not committed; the record may be delivered again
                            loggingLevel: WARN
        - bean:
            beanType: com.example.OrderMapper
            method: validateOrder
        - choice:
            when:
              - expression:
                  simple:
                    expression: "${exchangeProperty.validationError} != null"
                steps:
                  - setHeader:
                      name: error-reason
                      expression:
                        simple:
                          expression: "${exchangeProperty.validationError}"
                  - to:
                      uri: "kafka:{{topic.dlq}}"
            otherwise:
              steps:
                - to:
                    uri: direct:order-prepare-crm-request
                - to:
                    uri: "http://{{crm.host}}/customers/?responseTimeout={{crm.timeout.millis}}&connectTimeout=10000"
                # Remove X-API-Key and the CRM response headers before the insert.
                - removeHeaders:
                    pattern: "*"
                - bean:
                    beanType: com.example.OrderMapper
                    method: mapSqlParameters
                # Clear the body so that the SQL parameters resolve from headers only.
                - setBody:
                    expression:
                      simple:
                        expression: "${null}"
                - to:
                    uri: "sql:insert into orders (order_id, customer_id, customer_name, tier, amount, currency, note) values (:#orderId, :#customerId, :#customerName, :#tier, :#amount, :#currency, :#note) on conflict do nothing"
- route:
    id: order-prepare-crm-request
    description: Replace the inbound headers and body with the CRM customer request
    errorHandler:
      noErrorHandler: {}
    from:
      uri: direct:order-prepare-crm-request
      steps:
        - removeHeaders:
            pattern: "*"
        - setHeader:
            name: CamelHttpMethod
            expression:
              constant:
                expression: GET
        - setHeader:
            name: CamelHttpPath
            expression:
              simple:
                expression: "${exchangeProperty.encodedCustomerId}"
        - setHeader:
            name: X-API-Key
            expression:
              constant:
                expression: "{{crm.api.key}}"
        - setBody:
            expression:
              simple:
                expression: "${null}"
