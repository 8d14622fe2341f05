"""The five stages for Apache Camel: implements the jobs, briefs and documents that the controller requests."""

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import Context, Workshop
lazy from camel_kit_stages.workshop import CamelWorkshop


@hookimpl(trylast=True)
def register_workshop(context: Context) -> Workshop:
    return CamelWorkshop(context)
