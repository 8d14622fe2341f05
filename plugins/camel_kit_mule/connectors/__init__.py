"""Maps Mule's connectors to Camel endpoints, and Mule events to the messages of examples."""
