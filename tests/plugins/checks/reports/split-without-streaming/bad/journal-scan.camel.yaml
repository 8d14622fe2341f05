- route:
    id: journal-scan
    description: Copy the alarm lines of a journal
    from:
      uri: "file:{{journal.in}}?move=.done&moveFailed=.failed"
      steps:
        - split:
            tokenize:
              token: "\n"
            streaming: false
            steps:
              - filter:
                  simple: "${body} startsWith 'ALARM'"
                  steps:
                    - to:
                        uri: "file:{{journal.out}}?fileName=alarms.txt&fileExist=Append"
