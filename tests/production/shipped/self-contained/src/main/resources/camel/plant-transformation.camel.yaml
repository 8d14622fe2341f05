- route:
    id: plant-transformation
    description: Log transformed XML
    from:
      uri: "timer:plant?period=1000"
      steps:
        - setBody: {constant: '<plant name="fern"/>'}
        - to: {uri: "xslt:label.xsl"}
        - log: {message: "${body}"}
