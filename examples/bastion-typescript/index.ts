import * as pulumi from "@pulumi/pulumi";
import * as openstackx from "@pulumi/openstackx";

const config = new pulumi.Config();

const bastion = new openstackx.BastionStack("bastion", {
    flavor: config.require("flavor"),
    image: config.require("image"),
    allowedCidrs: [config.require("allowedCidr")],
    sshPublicKeyFiles: [config.require("sshPublicKeyFile")],
});

export const { publicIp, sshCommand, knownHosts } = bastion;
