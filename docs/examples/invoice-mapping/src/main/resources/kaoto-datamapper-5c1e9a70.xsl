<?xml version="1.0" encoding="UTF-8"?>
<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:xs="http://www.w3.org/2001/XMLSchema"
                xmlns:ns0="urn:example:invoice" version="3.0">
  <xsl:output method="text"/>
  <xsl:variable name="mapped-xml">
    <map xmlns="http://www.w3.org/2005/xpath-functions">
      <string key="reference"><xsl:value-of select="/ns0:Invoice/@number"/></string>
      <string key="vendor"><xsl:value-of select="/ns0:Invoice/ns0:Supplier"/></string>
      <xsl:if test="/ns0:Invoice/ns0:Due">
        <string key="dueDate"><xsl:value-of select="/ns0:Invoice/ns0:Due"/></string>
      </xsl:if>
      <array key="items">
        <xsl:for-each select="/ns0:Invoice/ns0:Line">
          <map>
            <string key="article"><xsl:value-of select="@sku"/></string>
            <number key="amount"><xsl:value-of select="xs:decimal(@quantity) * xs:decimal(@price)"/></number>
          </map>
        </xsl:for-each>
      </array>
      <number key="total">
        <xsl:value-of select="sum(/ns0:Invoice/ns0:Line/(xs:decimal(@quantity) * xs:decimal(@price)))"/>
      </number>
    </map>
  </xsl:variable>
  <xsl:template match="/">
    <xsl:value-of select="xml-to-json($mapped-xml)"/>
  </xsl:template>
</xsl:stylesheet>
