<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="3.0" expand-text="yes">
  <xsl:param name="json"/>
  <xsl:template match="/">
    <parts>
      <xsl:for-each select="parse-json($json)?*"><part id="{?id}">{?name}</part></xsl:for-each>
    </parts>
  </xsl:template>
</xsl:stylesheet>
