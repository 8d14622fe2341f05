"""`camel kit`: a plugin for the Camel CLI that runs `camel-kit`, and its installer."""
