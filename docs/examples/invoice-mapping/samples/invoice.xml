<?xml version="1.0" encoding="UTF-8"?>
<Invoice xmlns="urn:example:invoice" number="0042">
  <Supplier>Mühle &amp; "Korn"</Supplier>
  <Due>2027-03-01</Due>
  <Line sku="FLOUR-25" quantity="3" price="19.90"/>
  <Line sku="YEAST-1" quantity="1" price="0.10"/>
</Invoice>
