- route:
    id: note-wrap
    description: Answer with the note as JSON
    from:
      uri: direct:note-wrap
      steps:
        - setBody:
            simple: "${map('note',${header.note})}"
        - marshal:
            json:
              library: Jackson
