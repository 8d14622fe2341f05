- beans:
    - name: stockDb
      type: org.h2.jdbcx.JdbcDataSource
      properties:
        url: "{{stock.url}}"
- onException:
    exception:
      - java.io.IOException
    handled:
      constant: true
    redeliveryPolicy:
      maximumRedeliveries: 1
      redeliveryDelay: 1ms
- route:
    id: stock-count
    from:
      uri: direct:start
      steps:
        - doTry:
            steps:
              - throwException:
                  exceptionType: java.lang.IllegalStateException
                  message: "no ${header.shelf}"
            doCatch:
              - exception:
                  - java.lang.IllegalStateException
                steps:
                  - setHeader:
                      name: weight
                      constant: 12
        - to:
            uri: "sql:SELECT CAST(:#weight AS INT)"
            parameters:
              dataSource: "#stockDb"
              outputType: SelectOne
        - convertBodyTo:
            type: java.lang.String
