<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="3.0" expand-text="yes">
  <xsl:output method="text"/>
  <xsl:template match="/parts">
    <xsl:variable name="json">
      <array xmlns="http://www.w3.org/2005/xpath-functions">
        <xsl:for-each select="part">
          <map><string key="id">{@id}</string><string key="name">{.}</string></map>
        </xsl:for-each>
      </array>
    </xsl:variable>
    <xsl:value-of select="xml-to-json($json)"/>
  </xsl:template>
</xsl:stylesheet>
