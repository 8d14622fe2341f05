- route:
    id: contact-sync
    description: Copy changed contacts from the CRM to the marketing database
    from:
      uri: "timer:contact-sync?period={{sync.period}}&delay={{sync.period}}"
      steps:
        - doTry:
            steps:
              - to:
                  uri: "direct:contact-read-checkpoint"
              - setProperty:
                  name: pageNumber
                  expression:
                    constant:
                      expression: "1"
              # ContactPageParser sets pageNumber to nextPage, which is null on the last page.
              - loop:
                  doWhile: true
                  expression:
                    simple:
                      expression: "${exchangeProperty.pageNumber} != null"
                  steps:
                    - to:
                        uri: "direct:contact-import-page"
              - to:
                  uri: "direct:contact-write-checkpoint"
            doCatch:
              - exception:
                  - java.lang.Exception
                steps:
                  - setBody:
                      expression:
                        simple:
                          expression: "Contact sync failed: ${exception.message}"
                  - to:
                      uri: "log:contact-sync?level=ERROR"

- route:
    id: contact-read-checkpoint
    description: Set the since property to the checkpoint, or to sync.initial.since if the row does not exist, and validate it
    errorHandler:
      noErrorHandler: {}
    from:
      uri: "direct:contact-read-checkpoint"
      steps:
        - to:
            uri: "sql:select max_updated_at from sync_state where id = 'contacts'"
        - choice:
            when:
              - expression:
                  simple:
                    expression: "${body.size()} > 0"
                steps:
                  - setProperty:
                      name: since
                      expression:
                        simple:
                          expression: "${body[0][max_updated_at]}"
            otherwise:
              steps:
                - setProperty:
                    name: since
                    expression:
                      constant:
                        expression: "{{sync.initial.since}}"
        # since is interpolated into CamelHttpQuery, so reject URI delimiters and property placeholders.
        - filter:
            expression:
              simple:
                expression: "${exchangeProperty.since} !regex '[0-9-]+T[0-9:.]+[0-9Z:+-]+'"
            steps:
              - throwException:
                  exceptionType: java.lang.IllegalArgumentException
                  message: "since must be an ISO 8601 instant, but was: ${exchangeProperty.since}"

- route:
    id: contact-import-page
    description: Request one page of contacts from the CRM and upsert its items in order
    errorHandler:
      noErrorHandler: {}
    from:
      uri: "direct:contact-import-page"
      steps:
        # Exclude the headers and body of the previous SQL or HTTP response from the request.
        - removeHeaders:
            pattern: "*"
        - setBody:
            expression:
              simple:
                expression: "${null}"
        - setHeader:
            name: CamelHttpMethod
            expression:
              constant:
                expression: GET
        # contact-read-checkpoint validates since; ContactPageParser restricts pageNumber to an integer.
        - setHeader:
            name: CamelHttpQuery
            expression:
              simple:
                expression: "since=${exchangeProperty.since.replace('+','%2B')}&page=${exchangeProperty.pageNumber}"
        - to:
            uri: "{{crm.url}}/contacts?oauth2ClientId=RAW({{crm.client.id}})&oauth2ClientSecret=RAW({{crm.client.secret}})&oauth2TokenEndpoint={{crm.url}}/token&connectTimeout=10000&responseTimeout=30000"
        - bean:
            beanType: com.example.ContactPageParser
            method: parsePage
        - split:
            stopOnException: true
            expression:
              simple:
                expression: "${body}"
            steps:
              - to:
                  uri: "sql:insert into contacts (id, email, updated_at) values (:#id, :#email, cast(:#updatedAt as timestamptz)) on conflict (id) do update set email = excluded.email, updated_at = excluded.updated_at"

- route:
    id: contact-write-checkpoint
    description: Upsert the checkpoint if maxUpdatedAt is later than since
    errorHandler:
      noErrorHandler: {}
    from:
      uri: "direct:contact-write-checkpoint"
      steps:
        - filter:
            expression:
              simple:
                expression: "${exchangeProperty.checkpointUpdateRequired} == true"
            steps:
              - setHeader:
                  name: maxUpdatedAt
                  expression:
                    simple:
                      expression: "${exchangeProperty.maxUpdatedAt}"
              - to:
                  uri: "sql:insert into sync_state (id, max_updated_at) values ('contacts', :#maxUpdatedAt) on conflict (id) do update set max_updated_at = excluded.max_updated_at"
