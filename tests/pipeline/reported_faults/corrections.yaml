# For each faulty flow of refused.md: a part of the cause that a run must report, and the steps that correct the flow.
note-wrap:
  cause: breaks or changes the JSON
  steps:
    - setBody: {simple: "${map('note',${header.note})}"}
    - marshal: {json: {library: Jackson}}
parcel-fee:
  cause: fee 2
  steps:
    - choice:
        when:
          - simple: "${header.zone} == 'abroad'"
            steps:
              - setHeader: {name: fee, constant: "5"}
              - choice:
                  when:
                    - simple: "${header.speed} == 'express'"
                      steps: [{setHeader: {name: fee, constant: "9"}}]
        otherwise:
          steps: [{setHeader: {name: fee, constant: "2"}}]
    - setBody: {simple: "fee ${header.fee}"}
greeting-log:
  cause: log has no option showAl
  steps:
    - setBody: {simple: "{{greeting.word}} ${body}"}
    - to: "log:问候?showAll=true"
journal-scan:
  cause: streaming
  steps:
    - split:
        tokenize: {token: "\n"}
        streaming: true
        steps:
          - filter:
              simple: "${body} startsWith 'ALARM'"
              steps: [{to: "file:{{journal.out}}?fileName=alarms.txt&fileExist=Append"}]
kafka-tap:
  cause: &wire-tap acknowledged without waiting for wireTap
  steps: [{to: "kafka:kafka-copies"}]
jms-tap:
  cause: *wire-tap
  steps: [{to: "kafka:jms-copies"}]
file-tap:
  cause: *wire-tap
  steps: [{to: "kafka:file-copies"}]
kafka-handoff:
  cause: &seda acknowledged once seda has queued the message
  steps: [{to: "seda:kafka-worker?waitForTaskToComplete=Always"}]
jms-handoff:
  cause: *seda
  steps: [{to: "seda:jms-worker?waitForTaskToComplete=Always"}]
file-handoff:
  cause: *seda
  steps: [{to: "seda:file-worker?waitForTaskToComplete=Always"}]
note-insert:
  cause: changes the SQL statement
  steps:
    - setBody: {constant: "insert into notes values (:?note)"}
    - to: "jdbc:dataSource?useHeadersAsParameters=true"
note-format:
  cause: breaks or changes the XML
  steps:
    - validate: {simple: "${header.note} regex '[A-Za-z0-9_-]+'"}
    - setBody: {simple: "<note><text>${header.note}</text></note>"}
note-delete:
  cause: adds options to the URI
  steps:
    - validate: {simple: "${header.id} regex '[A-Za-z0-9_-]+'"}
    - toD: "http://{{partner.host}}/deletions/${header.id}"
note-search:
  cause: the text changed the URI of the request
  steps:
    - setProperty:
        name: id
        method: {beanType: java.net.URLEncoder, method: "encode(String.class ${header.id}, String.class 'UTF-8')"}
    - setHeader: {name: CamelHttpQuery, simple: "id=${exchangeProperty.id}"}
    - to: "http://{{partner.host}}/searches"
note-sign:
  cause: the server URL-decodes apiKey
  steps:
    - setProperty: {name: key, constant: "{{partner.key}}"}
    - setProperty:
        name: key
        method:
          beanType: java.net.URLEncoder
          method: "encode(String.class ${exchangeProperty.key}, String.class 'UTF-8')"
    - setHeader: {name: CamelHttpQuery, simple: "apiKey=${exchangeProperty.key}"}
    - to: "http://{{partner.host}}/signatures"
poll-batch:
  cause: The source saw no failure, so it acknowledged the message
  steps:
    - aggregate:
        correlationExpression: {constant: all}
        aggregationStrategy: "#class:org.apache.camel.processor.aggregate.StringAggregationStrategy"
        completionTimeout: 5s
        steps: [{to: "kafka:joined"}]
