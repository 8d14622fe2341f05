- route:
    id: note-wrap
    description: Answer with the note as JSON
    from:
      uri: direct:note-wrap
      steps:
        - setBody:
            simple: "{\"note\": \"${header.note}\"}"
