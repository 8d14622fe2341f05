from camel_kit_core.testing import TraitConformance


class TestAcme(TraitConformance):
    host = "acme"
