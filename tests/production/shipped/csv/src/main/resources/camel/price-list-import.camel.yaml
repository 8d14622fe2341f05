- route:
    id: price-list-import
    description: Import each supplier price list and report the result
    from:
      uri: "sftp://{{sftp.host}}:{{sftp.port}}/{{sftp.directory}}?username=RAW({{sftp.username}})&password=RAW({{sftp.password}})&antInclude=prices_*.csv&delay={{sftp.poll.interval}}&binary=true&localWorkDirectory={{sftp.work.directory}}&move=archive/${file:name}.${date:now:yyyyMMddHHmmssSSS}&moveFailed=error/${file:name}.${date:now:yyyyMMddHHmmssSSS}&readLock=changed&readLockMinLength=0&readLockMinAge=30000"
      steps:
        - setProperty:
            name: priceListFileName
            expression:
              simple:
                expression: "${header.CamelFileName}"
        - doTry:
            steps:
              - bean:
                  beanType: com.example.PriceListParser
                  method: parseRows
              - split:
                  streaming: true
                  stopOnException: true
                  expression:
                    simple:
                      expression: "${body}"
                  steps:
                    # Release response stream caches after each row instead of after the file.
                    - removeProperty:
                        name: CamelStreamCacheUnitOfWork
                    - to:
                        uri: "direct:price-list-process-row"
            # There is no doCatch: an exception propagates after the report and triggers moveFailed.
            doFinally:
              steps:
                - to:
                    uri: "direct:price-list-send-report"

- route:
    id: price-list-process-row
    description: Deliver one row if it is valid and record the result
    errorHandler:
      noErrorHandler: {}
    from:
      uri: "direct:price-list-process-row"
      steps:
        - setProperty:
            name: priceListRow
            expression:
              simple:
                expression: "${body}"
        - removeHeaders:
            pattern: "*"
        - filter:
            expression:
              simple:
                expression: "${body[payload]} != null"
            steps:
              - setBody:
                  expression:
                    simple:
                      expression: "${body[payload]}"
              - marshal:
                  json:
                    library: Jackson
              - convertBodyTo:
                  type: java.lang.String
              - to:
                  uri: "direct:price-row-delivery"
        - bean:
            beanType: com.example.PriceListReport
            method: recordRow

- route:
    id: price-list-send-report
    description: Send the import report of one file by e-mail
    errorHandler:
      noErrorHandler: {}
    from:
      uri: "direct:price-list-send-report"
      steps:
        # The consumer needs CamelFileLocalWorkPath to delete the local work file.
        # The mail component does not send Camel* headers.
        - removeHeaders:
            pattern: "*"
            excludePattern: "CamelFile*"
        - setHeader:
            name: Subject
            expression:
              simple:
                expression: "Price list ${exchangeProperty.priceListFileName}"
        - setBody:
            expression:
              simple:
                expression: "${exchangeProperty.priceListSummary}"
        - convertBodyTo:
            type: java.lang.String
        - to:
            uri: "smtp://{{mail.host}}:{{mail.port}}?from={{mail.from}}&to={{mail.to}}&contentType=text/plain;charset=UTF-8&useHeaderSubject=true&useHeaderRecipients=true"
