/** Tells the public internet from this machine and the networks around it. */
import { BlockList, isIP } from "node:net"
import type { Policy } from "./Policy.ts"
import { parseRules } from "./Rule.ts"

/** What IANA's special-purpose registry lists as not globally reachable, with multicast. */
const RESERVED_V4 = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3`.split(/\s+/)
/** Within global unicast: Teredo and other protocols, documentation, and 6to4. */
const RESERVED_V6 = ["2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20"]
/** Prefixes whose last 32 bits are an IPv4 address: mapped ones, and those that NAT64 translates. */
const CARRY_V4 = ["::ffff:", "64:ff9b::"]

const listOf = (networks: ReadonlyArray<string>): BlockList => {
  const list = new BlockList()
  for (const [address = "", bits] of networks.map((network) => network.split("/"))) {
    list.addSubnet(address, Number(bits), address.includes(":") ? "ipv6" : "ipv4")
  }
  return list
}

const carried = (networks: ReadonlyArray<string>): ReadonlyArray<string> =>
  CARRY_V4.flatMap((prefix) => networks.map((it) => prefix + it.replace(/\d+$/, (bits) => `${Number(bits) + 96}`)))

const routable = listOf(["2000::/3", ...carried(["0.0.0.0/0"])])
const reserved = listOf([...carried(RESERVED_V4), ...RESERVED_V6])

/** Whether an IP address is on the public internet. Anything that is no address is not. */
export const isPublicAddress = (address: string): boolean => {
  const v6 = isIP(address) === 4 ? `::ffff:${address}` : address
  return isIP(v6) === 6 && routable.check(v6, "ipv6") && !reserved.check(v6, "ipv6")
}

/** A URL's host without the brackets of an IPv6 address. */
export const bareHost = (host: string): string => host.replace(/^\[|\]$/g, "")

/** Whether a URL's host is private by its text alone. Any other name can still resolve to a private address. */
export const isPrivateHost = (host: string): boolean =>
  isIP(bareHost(host)) === 0 ? /(^|\.)localhost$/.test(host) : !isPublicAddress(bareHost(host))

/** Whether an allow rule spells out this host, with no wildcard. Only such a host may be private. */
export const namesHost = ({ allow }: Policy, host: string): boolean =>
  parseRules(allow).some(
    ({ tool, specifier }) =>
      tool === "WebFetch" && specifier?.toLowerCase().replace(/\s|\.$/g, "") === `domain:${host}`,
  )
