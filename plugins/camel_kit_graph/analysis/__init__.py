"""What follows from the summaries of the files: links, dead routes, unused properties and impact."""
